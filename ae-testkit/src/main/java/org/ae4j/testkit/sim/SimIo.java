package org.ae4j.testkit.sim;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.sim.Bindings.UNNAMED;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import org.ae4j.AeIo;
import org.jspecify.annotations.Nullable;

/**
 * The simulation's system calls. Each takes the timeline's monitor, acts on its socket, and then delivers the packets
 * that are due.
 */
final class SimIo implements AeIo {
    private final SimProcess process;
    private final Machine machine;
    private final Timeline timeline;
    private final Directory directory;
    private final Trace trace;
    /** It is in the trace already. */
    private @Nullable IOException latestError;

    SimIo(SimProcess process) {
        this.process = process;
        this.machine = process.machine();
        this.timeline = machine.network().timeline();
        this.directory = machine.network().directory();
        this.trace = machine.network().trace();
    }

    @Override
    public boolean usesOsDescriptors() {
        return false;
    }

    @Override
    public int listen(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException {
        SimSocket.checkOptions(options, Listener.class, address);
        return call(() -> open(
                "listens on ",
                machine.streams().bind(own(address), at -> new Listener(machine, at, backlog, options))));
    }

    @Override
    public int accept(int fd) throws IOException {
        return call(() -> machine.handles().get("accept", fd, Listener.class).accept());
    }

    @Override
    public int accept(int fd, Consumer<SocketAddress> peer) throws IOException {
        int client = accept(fd);
        if (client != NO_CONNECTION) {
            try {
                peer.accept(call(() -> machine.handles()
                        .get("accept", client, StreamSocket.class)
                        .peerAddress()));
            } catch (RuntimeException | Error e) {
                close(client);
                throw e;
            }
        }
        return client;
    }

    @Override
    public int connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        if (local != null && local.getClass() != remote.getClass()) {
            throw new SocketException("connect: " + remote + " cannot be reached from " + local);
        }
        SimSocket.checkOptions(options, StreamSocket.class, remote);
        SocketAddress to = Bindings.destination(remote);
        return call(() -> {
            Machine target = directory.machineAt(to, machine);
            SocketAddress from = Bindings.source(local == null ? Bindings.anyFor(to) : own(local), to, machine, target);
            StreamSocket socket = machine.streams()
                    .bind(
                            from,
                            at -> to instanceof InetSocketAddress
                                    ? new TcpSocket(machine, at, target, to, options)
                                    : new UnixSocket(machine, at, to, options));
            try {
                socket.connect();
            } catch (SocketException e) {
                socket.close();
                throw e;
            }
            return open("connects ", socket);
        });
    }

    @Override
    public boolean finishConnect(int fd) throws IOException {
        return call(
                () -> machine.handles().get("connect", fd, StreamSocket.class).finishConnect());
    }

    @Override
    public int read(int fd, ByteBuffer into) throws IOException {
        return call(() -> {
            ByteStream stream = machine.handles().get("read", fd, ByteStream.class);
            int count = stream.read(into);
            if (count > 0) {
                trace.add(machine.name(), "reads on ", stream, count);
            } else if (count < 0) {
                trace.add(machine.name(), "reads the end on ", stream);
            }
            return count;
        });
    }

    @Override
    public int write(int fd, ByteBuffer from) throws IOException {
        return (int) write(fd, new ByteBuffer[] {from}, 0, 1);
    }

    @Override
    public long write(int fd, ByteBuffer[] from, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, from.length);
        Gather offered = new Gather(from, offset, length);
        return call(() -> {
            ByteStream stream = machine.handles().get("write", fd, ByteStream.class);
            int count = stream.admit(offered.remaining());
            if (count > 0) {
                ByteBuffer admitted = offered.copy(count);
                offered.skip(count);
                trace.add(machine.name(), "writes on ", stream, admitted);
                stream.write(admitted);
            }
            return count;
        });
    }

    @Override
    public void shutdownOutput(int fd) throws IOException {
        run(() -> {
            StreamSocket socket = machine.handles().get("shutdown", fd, StreamSocket.class);
            socket.shutdownOutput();
            trace.add(machine.name(), "ends its output on ", socket);
        });
    }

    @Override
    public int unacknowledged(int fd) throws IOException {
        return call(() ->
                machine.handles().get("unacknowledged", fd, StreamSocket.class).unacknowledged());
    }

    @Override
    public int[] pipe() throws IOException {
        UnixSocket end = new UnixSocket(machine, UNNAMED, UNNAMED, Map.of());
        return openPair(new PipeEnd(end, READABLE), new PipeEnd(end.peer(), WRITABLE));
    }

    @Override
    public int[] socketPair() throws IOException {
        UnixSocket end = new UnixSocket(machine, UNNAMED, UNNAMED, Map.of());
        return openPair(end, end.peer());
    }

    @Override
    public int bindDatagram(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        SimSocket.checkOptions(options, UdpSocket.class, local);
        return call(() -> open(
                "takes datagrams on ",
                machine.datagrams().bind(own(local), at -> new UdpSocket(machine, at, options))));
    }

    @Override
    public void connectDatagram(int fd, SocketAddress remote) throws IOException {
        run(() -> machine.handles().get("connect", fd, UdpSocket.class).connect(remote));
    }

    @Override
    public boolean send(int fd, ByteBuffer from) throws IOException {
        run(() -> machine.handles().get("send", fd, UdpSocket.class).send(from, null));
        return true;
    }

    @Override
    public boolean send(int fd, ByteBuffer from, SocketAddress to) throws IOException {
        run(() -> machine.handles().get("send", fd, UdpSocket.class).send(from, to));
        return true;
    }

    @Override
    public int receive(int fd, ByteBuffer into) throws IOException {
        int start = into.position();
        return receiveFrom(fd, into) == null ? NO_DATAGRAM : into.position() - start;
    }

    @Override
    public @Nullable SocketAddress receiveFrom(int fd, ByteBuffer into) throws IOException {
        synchronized (timeline) {
            process.checkAlive();
            return machine.handles().get("receive", fd, UdpSocket.class).receive(into);
        }
    }

    @Override
    public <T> void setOption(int fd, SocketOption<T> option, T value) throws IOException {
        run(() -> having("setOption", fd, option).setOption(option, value));
    }

    @Override
    public <T> T getOption(int fd, SocketOption<T> option) throws IOException {
        return call(() -> having("getOption", fd, option).option(option));
    }

    @Override
    public List<InetAddress> lookUp(String host) throws IOException {
        return call(() -> directory.lookUp(host));
    }

    @Override
    @SuppressWarnings("ReferenceEquality") // Only the same exception is a repetition.
    public void noteCaught(Exception thrown) {
        synchronized (timeline) {
            if (thrown != latestError && process.isAlive()) {
                trace.milestone(machine.name(), "throws " + Disk.describe(thrown) + " in a handler");
            }
        }
    }

    @Override
    public SocketAddress localAddress(int fd) throws IOException {
        return call(
                () -> machine.handles().get("localAddress", fd, SimSocket.class).local());
    }

    @Override
    public SocketAddress remoteAddress(int fd) throws IOException {
        return call(() ->
                machine.handles().get("remoteAddress", fd, SimSocket.class).remote());
    }

    @Override
    public int await(int fd, int mask, long millis) throws IOException {
        synchronized (timeline) {
            process.checkAlive();
            Endpoint endpoint = machine.handles().get("await", fd, Endpoint.class);
            try {
                timeline.await(
                        () -> (endpoint.readiness() & mask) != NONE,
                        machine.clock().trueLength(MILLISECONDS.toNanos(millis)));
            } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
                throw new InterruptedIOException("await: the thread was interrupted");
            }
            return endpoint.readiness() & mask;
        }
    }

    @Override
    public void close(int fd) {
        synchronized (timeline) {
            // The number may be in use again, by the program's next run.
            Endpoint endpoint = process.isAlive() ? machine.handles().find(fd) : null;
            if (endpoint != null) {
                trace.add(machine.name(), "closes ", endpoint);
                machine.handles().close(fd);
                timeline.deliver();
            }
        }
    }

    private SocketAddress own(SocketAddress local) throws BindException {
        if (directory.machineAt(local, machine) != machine) {
            throw new BindException("bind " + local + ": Cannot assign requested address: " + machine.name() + " has "
                    + machine.address().getHostAddress());
        }
        return local;
    }

    private SimSocket having(String operation, int fd, SocketOption<?> option) throws IOException {
        SimSocket socket = machine.handles().get(operation, fd, SimSocket.class);
        SimSocket.checkOption(operation, option, socket.getClass(), socket.local());
        return socket;
    }

    private int open(String verb, Endpoint endpoint) {
        trace.add(machine.name(), verb, endpoint);
        return machine.handles().add(endpoint);
    }

    private int[] openPair(Endpoint first, Endpoint second) throws IOException {
        return call(
                () -> new int[] {machine.handles().add(first), machine.handles().add(second)});
    }

    private interface Call<T> {
        T make() throws IOException;
    }

    private interface Action {
        void run() throws IOException;
    }

    private <T> T call(Call<T> call) throws IOException {
        synchronized (timeline) {
            process.checkAlive();
            try {
                T result = call.make();
                timeline.deliver();
                return result;
            } catch (IOException e) {
                latestError = e;
                trace.add(machine.name(), "meets the error ", String.valueOf(e.getMessage()));
                throw e;
            }
        }
    }

    private void run(Action action) throws IOException {
        call(() -> {
            action.run();
            return true;
        });
    }
}
