package org.ae4j.testkit.rules;

import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.ae4j.testkit.rules.Descriptors.bytes;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** I2: what a call has taken arrives in its place, even if the backend keeps it in a queue of its own for a while. */
public abstract class QueueRules extends Rules {
    private static final int CHUNK = 10_000;
    /** The stream repeats after this many bytes, which no buffer's size divides. */
    private static final int PERIOD = 1_000_003;

    private final ByteBuffer chunk = ByteBuffer.allocateDirect(CHUNK);
    private long written;
    private long read;

    private interface Writer {
        long write(ByteBuffer from) throws IOException;
    }

    @Test
    void i2_shutdownOutputOvertakesNoByte() throws IOException {
        for (Pair pair : new Pair[] {fds.narrowTcpPair(), fds.pair()}) {
            fill(from -> io.write(pair.far(), from));
            io.shutdownOutput(pair.far());
            expectTheRestAndTheEnd(pair.near());
        }
    }

    @Test
    void i2_norDoesClose() throws IOException {
        for (Pair pair : new Pair[] {fds.narrowTcpPair(), fds.pair(), fds.pipe()}) {
            fill(from -> io.write(pair.far(), from));
            fds.close(pair.far());
            expectTheRestAndTheEnd(pair.near());
        }
    }

    @Test
    void i2_whatALoopHasTakenOutlivesIt() throws IOException {
        Pair pair = fds.narrowTcpPair();
        AeEventLoop former = closeAfterTest(newLoop());
        fill(from -> former.io().write(pair.far(), from));
        former.close();
        fds.close(pair.far());
        expectTheRestAndTheEnd(pair.near());
    }

    @Test
    void i2_oneKindOfWriteDoesNotOvertakeAnother() throws IOException {
        Pair pair = fds.narrowTcpPair();
        for (int i = 0; i < 3; i++) {
            fill(from -> io.write(pair.far(), from));
            makeRoom(pair.near());
            fill(from -> io.write(pair.far(), new ByteBuffer[] {from}, 0, 1));
            makeRoom(pair.near());
        }
        io.shutdownOutput(pair.far());
        expectTheRestAndTheEnd(pair.near());
    }

    @Test
    void i2_norDoesAFile() throws IOException {
        int file = fds.own(requireImplemented(() -> io.memoryFile(Payload.random(0, PERIOD))));
        Pair pair = fds.narrowTcpPair();
        fill(from -> io.write(pair.far(), from));
        makeRoom(pair.near());
        fill(from -> io.sendFile(pair.far(), ByteBuffer.allocate(0), file, written % PERIOD, from.remaining()));
        io.shutdownOutput(pair.far());
        expectTheRestAndTheEnd(pair.near());
    }

    @Test
    void i2_whatAClosedFdHadTakenDoesNotGoToItsNumbersNextOwner() throws IOException {
        Pair old = fds.highPair();
        fds.fill(old.near());
        fds.close(old);
        Pair next = fds.pairNumbered(old.near());
        pass();
        fds.expectWorks(next);
    }

    @Test
    void i2_datagramsThatWereSentOutliveTheirSocket() throws IOException {
        require(Capability.DATAGRAMS);
        int receiver = fds.own(io.bindDatagram(ANY_PORT)), sender = fds.own(io.bindDatagram(ANY_PORT));
        SocketAddress address = io.localAddress(receiver);
        int sent = 0;
        while (sent < 20 && io.send(sender, bytes("datagram"), address)) {
            sent++;
        }
        fds.close(sender);
        for (; sent > 0; sent--) {
            fds.await(receiver, READABLE);
            assertEquals("datagram".length(), io.receive(receiver, chunk.clear()), "each datagram must arrive whole");
        }
    }

    /** Writes until no more is taken. It uses one buffer throughout, which a backend must not read after the call. */
    private void fill(Writer writer) throws IOException {
        for (long count = 1; count > 0; written += count) {
            assertTrue(written - read < 1 << 28, "a write must return 0 once the peer's buffers are full");
            int from = (int) (written % PERIOD);
            count = writer.write(chunk.clear()
                    .put(Payload.random(from, Math.min(CHUNK, PERIOD - from)))
                    .flip());
        }
    }

    /** Reads all that has arrived, with no pass in which a backend could empty its queue. */
    private void makeRoom(int fd) throws IOException {
        int count;
        do {
            count = readSome(fd);
        } while (count > 0);
    }

    private void expectTheRestAndTheEnd(int fd) throws IOException {
        for (long idleMillis = 0; ; ) {
            int count = readSome(fd);
            if (count < 0) {
                break;
            }
            if (count == 0) {
                assertTrue(++idleMillis < patience.toMillis(), "expected the end of the stream");
                pass();
                io.await(fd, READABLE, 1);
            }
        }
        assertEquals(written, read, "every byte that was taken must come before the end of the stream");
    }

    /** As {@link AeIo#read}, and checks the bytes. */
    private int readSome(int fd) throws IOException {
        int from = (int) (read % PERIOD);
        int count = io.read(fd, chunk.clear().limit(Math.min(CHUNK, PERIOD - from)));
        if (count > 0) {
            Payload.expectSame(Payload.random(from, count), chunk.flip());
            read += count;
        }
        return count;
    }
}
