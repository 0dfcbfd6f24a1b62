package org.ae4j.posix.faults;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.NOMORE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileEvent;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/**
 * Opens a loop and uses all of it, as a program that repeats whatever fails. A step may throw only if a system call
 * failed in it; it must then name the cause and change nothing. In the end every result must be right.
 */
final class Workout {
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final byte[] MESSAGE = "all of this, in order".getBytes(US_ASCII);
    private static final int F_DUPFD = 0;

    private final Strikes strikes;
    private final String cause;
    private final List<Integer> opened = new ArrayList<>();
    private AePoller poller;
    private AeEventLoop loop;
    private AeIo io;
    private boolean called;
    private final AeFileProc note = (l, fd, data, mask) -> called = true;

    interface Step<T> {
        T run() throws IOException;
    }

    private interface Action {
        void run() throws IOException;
    }

    Workout(Strikes strikes, String cause) {
        this.strikes = strikes;
        this.cause = cause;
    }

    void run(boolean withSockets, Step<AePoller> opener) throws IOException {
        AeBackend backend = new Backend(() -> poller = opener.run());
        loop = get(() -> Ae.builder().backend(backend).build());
        io = loop.io();
        loop.after(Duration.ofSeconds(20), () -> fail("an event or a wake-up was lost"));
        try {
            if (withSockets) {
                tcp();
                udp();
                gather(own(get(io::pipe)));
                gather(own(get(io::socketPair)));
                sendFiles();
                relay();
            }
            int[] pipe = own(get(io::pipe));
            transfer(pipe[1], pipe[0], ByteBuffer.allocateDirect(MESSAGE.length));
            closeBehindTheLoopsBack();
            poller.wakeup();
            pass();
            sleep();
        } finally {
            opened.forEach(io::close);
            loop.close();
        }
    }

    private void tcp() throws IOException {
        int listener = own(get(() -> io.listen(ANY_PORT, 8, Map.of(TCP_NODELAY, true))))[0];
        SocketAddress address = get(() -> io.localAddress(listener));
        int client = own(get(() -> io.connect(address, ANY_PORT, Map.of())))[0];
        passUntil(listener, READABLE);
        int server = own(until(() -> io.accept(listener), AeIo.NO_CONNECTION))[0];
        assertEquals(0, get(() -> io.unacknowledged(server)));
        assertTrue(get(() -> io.getOption(server, TCP_NODELAY)));
        until(() -> io.finishConnect(client), false);
        SocketAddress clientAddress = get(() -> io.localAddress(client));
        assertEquals(clientAddress, get(() -> io.remoteAddress(server)));
        transfer(client, server, ByteBuffer.allocate(MESSAGE.length));
        act(() -> io.shutdownOutput(server));
        assertEquals(READABLE, get(() -> io.await(client, READABLE, 60_000)));
        assertEquals(-1, until(() -> io.read(client, ByteBuffer.allocate(1)), 0));

        // The client holds that port, and does not listen on it.
        int refused = own(get(() -> io.connect(clientAddress)))[0];
        assertThrows(ConnectException.class, () -> until(() -> io.finishConnect(refused), false));
    }

    private void transfer(int from, int to, ByteBuffer into) throws IOException {
        ByteBuffer bytes = into.isDirect() ? ByteBuffer.allocateDirect(MESSAGE.length) : ByteBuffer.allocate(64);
        writeAll(from, bytes.put(MESSAGE).flip());
        expectMessage(to, into);
    }

    private void writeAll(int fd, ByteBuffer bytes) throws IOException {
        while (bytes.hasRemaining()) {
            get(() -> io.write(fd, bytes));
        }
    }

    private void expectMessage(int to, ByteBuffer into) throws IOException {
        while (into.hasRemaining()) {
            passUntil(to, READABLE);
            get(() -> io.read(to, into));
        }
        assertEquals(ByteBuffer.wrap(MESSAGE), into.flip());
    }

    private void gather(int[] ends) throws IOException {
        ByteBuffer[] parts = {
            ByteBuffer.wrap(MESSAGE, 0, 3), ByteBuffer.wrap(MESSAGE).position(3)
        };
        while (parts[1].hasRemaining()) {
            get(() -> io.write(ends[1], parts, 0, 2));
        }
        expectMessage(ends[0], ByteBuffer.allocate(MESSAGE.length));
    }

    private void sendFiles() throws IOException {
        own(get(() -> io.openFile(Path.of(System.getProperty("java.home"), "release"))));
        int file = own(get(() -> io.memoryFile(ByteBuffer.wrap(MESSAGE))))[0];
        assertEquals(3, get(() -> io.readFile(file, 1, ByteBuffer.allocate(3))));
        int[] pair = own(get(io::socketPair));
        ByteBuffer head = ByteBuffer.wrap(MESSAGE, 0, 3);
        for (long sent = 3; sent < MESSAGE.length; ) {
            long position = sent;
            sent += get(() -> io.sendFile(pair[1], head, file, position, MESSAGE.length - position));
        }
        expectMessage(pair[0], ByteBuffer.allocate(MESSAGE.length));
    }

    /** A transfer that throws may have lost its bytes, but none of them may turn up in the next. */
    private void relay() throws IOException {
        expectMessage(get(this::relayOnNewSockets), ByteBuffer.allocate(MESSAGE.length));
    }

    private int relayOnNewSockets() throws IOException {
        int[] in = own(get(io::socketPair));
        int[] out = own(get(io::socketPair));
        writeAll(in[0], ByteBuffer.wrap(MESSAGE));
        for (int moved = 0; moved < MESSAGE.length; ) {
            ByteBuffer rest = ByteBuffer.allocate(64);
            moved += io.transfer(in[1], out[0], rest);
            writeAll(out[0], rest.flip());
        }
        return out[1];
    }

    private void udp() throws IOException {
        int socket = own(get(() -> io.bindDatagram(ANY_PORT)))[0];
        SocketAddress self = get(() -> io.localAddress(socket));
        ByteBuffer into = ByteBuffer.allocate(64);
        until(() -> io.send(socket, ByteBuffer.wrap(MESSAGE), self), false);
        assertEquals(self, until(() -> io.receiveFrom(socket, into), null));
        assertEquals(ByteBuffer.wrap(MESSAGE), into.flip());
        ByteBuffer run = ByteBuffer.wrap(MESSAGE, 0, 6);
        while (run.hasRemaining()) {
            get(() -> io.sendMany(
                    socket, run, new int[] {3, 3}, new SocketAddress[] {self, self}, 0, run.remaining() / 3));
        }
        ByteBuffer slot = ByteBuffer.allocateDirect(8);
        for (int at : new int[] {0, 3}) {
            int[] length = new int[1];
            until(() -> io.receiveMany(socket, slot, length, new SocketAddress[1]), 0);
            assertEquals(ByteBuffer.wrap(MESSAGE, at, 3), slot.slice(0, length[0]));
        }
        act(() -> io.connectDatagram(socket, self));
        until(() -> io.send(socket, ByteBuffer.allocate(1)), false);
        assertEquals(1, until(() -> io.receive(socket, ByteBuffer.allocate(1)), AeIo.NO_DATAGRAM));
    }

    /** This makes epoll move to a new set, and select search for the culprit. A bystander must come through. */
    private void closeBehindTheLoopsBack() throws IOException {
        int[] pair = get(io::socketPair);
        int doomed = pair[0], bystander = pair[1];
        own(bystander, Linux.C.fcntl(doomed, F_DUPFD, 0));
        act(() -> loop.createFileEvent(bystander, READABLE | WRITABLE, note));
        act(() -> loop.deleteFileEvent(bystander, WRITABLE));
        act(() -> loop.createFileEvent(doomed, WRITABLE, (l, fd, data, mask) -> {}));
        PosixIo.open().close(doomed);
        get(() -> loop.processEvents(ALL_EVENTS | Ae.DONT_WAIT));
        loop.deleteFileEvent(doomed, WRITABLE);
        sleep();
        until(() -> io.write(opened.get(opened.size() - 1), ByteBuffer.allocate(1)), 0);
        passUntil(bystander, READABLE);
    }

    /** Ready descriptors that are no longer registered lie about, so a deletion that was lost shows as a spin. */
    private void sleep() throws IOException {
        called = false;
        int before = strikes.count();
        loop.createTimeEvent(200, MICROSECONDS, (l, id, data) -> NOMORE, null, null);
        for (int passes = 0; loop.listTimeEvents().size() > 1; passes++) {
            assertTrue(passes < 4 + strikes.count() - before, "the loop spins");
            pass();
        }
        assertFalse(called, "a proc ran although its descriptor was not ready");
    }

    private void passUntil(int fd, int mask) throws IOException {
        if (loop.getFileEvents(fd) != mask) {
            act(() -> loop.createFileEvent(fd, mask, note));
        }
        for (called = false; !called; ) {
            pass();
        }
        loop.deleteFileEvent(fd, mask);
    }

    private void pass() throws IOException {
        get(() -> loop.processEvents(ALL_EVENTS));
    }

    private int[] own(int... fds) {
        for (int fd : fds) {
            opened.add(fd);
        }
        return fds;
    }

    private <T> T until(Step<T> step, T notYet) throws IOException {
        T result;
        do {
            result = get(step);
        } while (Objects.equals(result, notYet));
        return result;
    }

    private void act(Action action) throws IOException {
        get(() -> {
            action.run();
            return null;
        });
    }

    private <T> T get(Step<T> step) throws IOException {
        while (true) {
            int before = strikes.count();
            List<AeFileEvent> registered = registered();
            try {
                return step.run();
            } catch (IOException | UncheckedIOException e) {
                if (strikes.count() == before || !e.getMessage().endsWith(": " + cause)) {
                    throw e;
                }
                assertEquals(registered, registered(), "a failed call changed the registrations");
            }
        }
    }

    private List<AeFileEvent> registered() {
        return loop == null ? List.of() : loop.listFileEvents();
    }

    private record Backend(Step<AePoller> opener) implements AeBackend {
        @Override
        public String name() {
            return "failing";
        }

        @Override
        public int priority() {
            return 0;
        }

        @Override
        public void checkAvailable() {}

        @Override
        public AePoller openPoller() throws IOException {
            return opener.run();
        }
    }
}
