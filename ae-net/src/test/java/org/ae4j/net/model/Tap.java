package org.ae4j.net.model;

import static java.net.StandardSocketOptions.SO_LINGER;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/** The backend of the loop under test. It reports each socket's calls to a {@link Wire}, and never waits. */
final class Tap implements AeBackend {
    private final World world;
    private final Map<Integer, Wire> wires = new HashMap<>();
    private final Set<Integer> open = new HashSet<>();
    private long wantedSleep;

    Tap(World world) {
        this.world = world;
    }

    /** How long the last poll was asked to wait. */
    long wantedSleep() {
        return wantedSleep;
    }

    Set<Integer> openDescriptors() {
        return open;
    }

    @Override
    public long nanoTime() {
        return world.now();
    }

    @Override
    public String name() {
        return world.network.backend().name();
    }

    @Override
    public int priority() {
        return 0;
    }

    @Override
    public void checkAvailable() {}

    @Override
    public AePoller openPoller() throws IOException {
        AePoller poller = world.network.backend().openPoller();
        AeIo io = proxy(AeIo.class, (self, method, args) -> onIo(poller.io(), method, args));
        return proxy(AePoller.class, (self, method, args) -> {
            if (method.getName().equals("poll")) {
                wantedSleep = (long) args[0] < 0 ? Network.NEVER : (long) args[0];
                args[0] = 0L;
            }
            return method.getName().equals("io") ? io : invoke(poller, method, args);
        });
    }

    private Object onIo(AeIo io, Method method, Object[] args) throws Throwable {
        return switch (method.getName()) {
            case "accept" -> accept(io, args);
            case "await" -> await(io, (int) args[0], (int) args[1], (long) args[2]);
            case "connect" -> connected(io, (int) invoke(io, method, args), (SocketAddress) args[0], true);
            case "listen", "openFile", "memoryFile" -> opened((int) invoke(io, method, args));
            case "pipe", "socketPair" -> {
                int[] ends = (int[]) invoke(io, method, args);
                yield new int[] {opened(ends[0]), opened(ends[1])};
            }
            case "close" -> {
                open.remove(args[0]);
                Wire wire = wires.remove(args[0]);
                if (wire != null) {
                    wire.beforeClose();
                }
                yield invoke(io, method, args);
            }
            default -> {
                Wire wire = args == null ? null : wires.get(args[0]);
                yield wire == null ? invoke(io, method, args) : report(wire, io, method, args);
            }
        };
    }

    private Object report(Wire wire, AeIo io, Method method, Object[] args) throws Throwable {
        try {
            ByteBuffer buffer = args.length > 1 && args[1] instanceof ByteBuffer second ? second : null;
            buffer = args.length > 2 && args[2] instanceof ByteBuffer third ? third : buffer;
            int start = buffer == null ? 0 : buffer.position();
            Object result = invoke(io, method, args);
            switch (method.getName()) {
                case "read" -> wire.onRead(((Number) result).longValue());
                case "write" -> wire.onWrite(((Number) result).longValue());
                case "sendFile" -> wire.onWrite(buffer.position() - start + Math.max(0, (long) result));
                case "transfer" -> {
                    wire.onRead((int) result);
                    wires.get(args[1]).onWrite((int) result - (buffer.position() - start));
                }
                case "shutdownOutput" -> wire.onShutdownOutput();
                case "setOption" -> wire.reset |= args[1].equals(SO_LINGER) && args[2].equals(0);
                default -> {}
            }
            return result;
        } catch (IOException e) {
            wire.onFailure(method.getName(), e);
            throw e;
        }
    }

    @SuppressWarnings("unchecked") // It is the second parameter of accept.
    private int accept(AeIo io, Object[] args) throws IOException {
        SocketAddress[] remote = new SocketAddress[1];
        int fd = io.accept((int) args[0], address -> remote[0] = address);
        if (args.length > 1 && remote[0] != null) {
            ((Consumer<SocketAddress>) args[1]).accept(remote[0]);
        }
        return fd == AeIo.NO_CONNECTION ? fd : connected(io, fd, remote[0], false);
    }

    /** The peers go on while the library blocks. */
    private int await(AeIo io, int fd, int mask, long millis) throws IOException {
        int ready = io.await(fd, mask, 0);
        for (long waited = 0; ready == Ae.NONE && waited < millis; waited++) {
            world.holdTheLoop(MILLISECONDS.toNanos(1));
            ready = io.await(fd, mask, 0);
        }
        return ready;
    }

    private int opened(int fd) {
        open.add(fd);
        return fd;
    }

    private int connected(AeIo io, int fd, SocketAddress remote, boolean asClient) {
        world.conversations.stream()
                .filter(talk -> talk.wire == null && talk.isClient == asClient && talk.peer.isAt(remote))
                .findFirst()
                .ifPresent(talk -> {
                    talk.wire = new Wire(talk, io, fd);
                    wires.put(fd, talk.wire);
                });
        return opened(fd);
    }

    private static <T> T proxy(Class<T> type, InvocationHandler handler) {
        return type.cast(Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
    }

    private static Object invoke(Object target, Method method, Object[] args) throws Throwable {
        try {
            return method.invoke(target, args);
        } catch (InvocationTargetException e) {
            throw e.getCause();
        }
    }
}
