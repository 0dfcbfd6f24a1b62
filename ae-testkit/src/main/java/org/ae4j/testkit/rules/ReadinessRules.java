package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

/** F12, F13, F16 and F17: when an fd is ready. */
public abstract class ReadinessRules extends Rules {
    @Test
    void f12_endOfStreamIsReadable() throws IOException {
        for (Pair pair : new Pair[] {fds.pair(), fds.tcpPair(), fds.pipe()}) {
            loop.createFileEvent(pair.near(), READABLE, calls.fileWithMask("read"));
            expectPass("the stream is idle");
            fds.close(pair.far());
            fds.expectEnd(pair.near());
            expectPass("the end of a stream must be READABLE", "read R");
            expectPass("the end of a stream must stay READABLE", "read R");
            fds.close(pair.near());
        }
    }

    /** netty/netty#4317. */
    @Test
    void f12_everyByteComesBeforeTheEnd() throws IOException {
        byte[] sent = new byte[200_000];
        new Random(12).nextBytes(sent);
        ByteBuffer unsent = ByteBuffer.wrap(sent);
        ByteArrayOutputStream received = new ByteArrayOutputStream();
        Pair pair = fds.tcpPair();
        loop.createFileEvent(pair.far(), WRITABLE, calls.file("write", () -> {
            io.write(pair.far(), unsent);
            if (!unsent.hasRemaining()) {
                fds.close(pair.far());
            }
        }));
        loop.createFileEvent(pair.near(), READABLE, calls.file("read", () -> {
            byte[] small = new byte[1000];
            int count = io.read(pair.near(), ByteBuffer.wrap(small));
            if (count < 0) {
                calls.add("end");
            } else {
                received.write(small, 0, count);
            }
        }));
        passUntilCalled("end");
        assertArrayEquals(sent, received.toByteArray(), "every byte must arrive, in order, before the end");
    }

    /** netty/netty#7255. */
    @Test
    void f12_afterAHalfCloseTheLoopSleepsAndWritingWorks() throws IOException {
        Pair pair = fds.tcpPair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        io.shutdownOutput(pair.far());
        fds.expectEnd(pair.near());
        expectPass("a half-close must be READABLE", "read");

        loop.deleteFileEvent(pair.near(), READABLE);
        expectSleep("once the half-closed fd is deleted");

        loop.createFileEvent(pair.near(), WRITABLE, calls.fileWithMask("write"));
        expectPass("a half-closed socket must still be writable", "write W");
        fds.send(pair.reversed(), "reply");
        fds.expect(pair.far(), "reply");
    }

    @Test
    void f12_aResetWakesEachRegisteredDirection() throws IOException {
        for (int mask : new int[] {READABLE, WRITABLE, BOTH}) {
            Pair pair = fds.tcpPair();
            io.setOption(pair.near(), StandardSocketOptions.SO_SNDBUF, 4096);
            fds.fill(pair.near());
            loop.createFileEvent(pair.near(), mask, calls.fileWithMask("proc"));
            fds.reset(pair);
            expectPass("a reset must wake each registered direction, and no other", "proc " + Calls.maskName(mask));
            loop.deleteFileEvent(pair.near(), mask);
        }
        expectSleep("once the reset sockets are deleted");
    }

    @Test
    void f12_aFullPipeWithNoReaderWakesItsWriter() throws IOException {
        Pair pipe = fds.pipe();
        fds.fill(pipe.far());
        loop.createFileEvent(pipe.far(), WRITABLE, calls.fileWithMask("write"));
        fds.close(pipe.near());
        passUntilCalled("write W");
    }

    @Test
    void f13_aConnectThatSucceedsIsWritable() throws IOException {
        int listener = fds.listen(Descriptors.ANY_PORT);
        int client = fds.connect(listener);
        loop.createFileEvent(client, WRITABLE, calls.fileWithMask("connected"));
        passUntilCalled("connected W");
        expectPass("the fd must stay writable before finishConnect", "connected W", "connected W");
        assertTrue(io.finishConnect(client), "finishConnect must return true once the fd is writable");
        assertTrue(io.finishConnect(client), "finishConnect must go on returning true");
        expectPass("the fd must stay writable after finishConnect", "connected W");
        fds.expectWorks(new Pair(fds.accept(listener), client));
    }

    @Test
    void f13_readingNeedsNoFinishConnect() throws IOException {
        int listener = fds.listen(Descriptors.ANY_PORT);
        int client = fds.connect(listener);
        loop.createFileEvent(client, READABLE, calls.fileWithMask("read"));
        int accepted = fds.accept(listener);
        expectSleep("while a new connection has nothing to read");

        io.write(accepted, Descriptors.bytes("hello"));
        passUntilCalled("read R");
        fds.expect(client, "hello");
    }

    @Test
    void f13_aConnectThatFailsIsWritableAndStaysOpen() throws IOException {
        SocketAddress nobody = fds.refusingAddress();
        assertThrows(
                ConnectException.class,
                () -> {
                    int client = fds.own(io.connect(nobody));
                    loop.createFileEvent(client, WRITABLE, calls.fileWithMask("failed"));
                    passUntilCalled("failed W");
                    try {
                        io.finishConnect(client);
                    } finally {
                        expectStillOpen(client);
                    }
                },
                "connect, or else finishConnect, must throw the refusal");
    }

    @Test
    void f13_afterAFailedConnectNoCallLooksLikeSuccess() throws IOException {
        SocketAddress nobody = fds.refusingAddress();
        List<IntFunction<Executable>> attempts = List.of(
                fd -> () -> io.read(fd, ByteBuffer.allocate(1)),
                fd -> () -> io.write(fd, Descriptors.bytes("x")),
                fd -> () -> io.remoteAddress(fd));
        for (IntFunction<Executable> attempt : attempts) {
            Executable connectAndUse = () -> {
                int client = fds.own(io.connect(nobody));
                fds.await(client, WRITABLE);
                assertEquals(WRITABLE, io.await(client, WRITABLE, 0), "a failed socket must stay writable");
                attempt.apply(client).execute();
            };
            assertThrows(IOException.class, connectAndUse, "a socket that failed to connect must not be usable");
        }
    }

    @Test
    void f16_highNumbersWork() throws IOException {
        Pair pair = fds.pair();
        while (pair.near() < 1100) {
            pair = fds.pair();
        }
        loop.createFileEvent(pair.near(), READABLE, calls.fileWithMask("high"));
        expectPass("an idle fd above 1,023 is not ready");
        fds.send(pair, "x");
        expectPass("an fd above 1,023 must be readable", "high R");
        loop.createFileEvent(pair.near(), BOTH, calls.fileWithMask("high"));
        expectPass("an fd above 1,023 must be ready both ways", "high RW");
    }

    @Test
    void f17_noReadyFdIsStarved() throws IOException {
        Set<Integer> starved = new HashSet<>();
        for (int i = 0; i < 1100; i++) {
            Pair pair = fds.pair();
            starved.add(pair.near());
            starved.add(pair.far());
        }
        for (int ready : starved) {
            loop.createFileEvent(ready, WRITABLE, (l, fd, data, mask) -> starved.remove(fd));
        }
        // Even a poll that returns eight at a time has got round to them all by then.
        for (int i = 0; i < 300 && !starved.isEmpty(); i++) {
            pass();
        }
        assertEquals(0, starved.size(), "each of 2,200 fds that stay ready must get its turn; the number left out");
    }

    private void expectStillOpen(int failed) throws IOException {
        calls.take();
        fds.pair(); // If the number had been freed, this pair would take it.
        loop.deleteFileEvent(failed, WRITABLE);
        expectSleep("once the failed socket is deleted");
        loop.createFileEvent(failed, WRITABLE, calls.fileWithMask("failed"));
        expectPass("a socket that failed to connect must stay open, and writable", "failed W");
    }
}
