package org.ae4j.testkit.rules;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.DONT_WAIT;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.SocketAddress;
import java.util.concurrent.TimeUnit;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** I5 and I6: watching an fd outside the loop that registered it. */
public abstract class AwaitRules extends Rules {
    @Test
    void i5_awaitReturnsTheReadyDirectionsAmongThoseAskedFor() throws IOException {
        Pair pair = fds.pair();
        assertEquals(NONE, io.await(pair.near(), READABLE, 0), "an idle socket is not readable");
        assertEquals(WRITABLE, io.await(pair.near(), BOTH, -1), "an idle socket is only writable");
        fds.send(pair, "x");
        for (int mask : new int[] {READABLE, WRITABLE, BOTH}) {
            assertEquals(mask, io.await(pair.near(), mask, 0), "await must return what is ready and was asked for");
        }
        fds.close(pair.far());
        assertEquals(READABLE, io.await(pair.near(), READABLE, 0), "a hang-up must add no direction");
    }

    @Test
    void i5_awaitIgnoresADirectionThatWasNotAskedFor() throws IOException {
        Pair pair = fds.readyPair();
        fds.block(pair.near());
        assertEquals(READABLE, io.await(pair.near(), BOTH, -1), "a full socket with input is only readable");
        long start = loop.nanoTime();
        assertEquals(NONE, io.await(pair.near(), WRITABLE, 5), "a full socket is not writable");
        assertTrue(loop.nanoTime() - start >= 5_000_000, "input must not end a wait for room");
        fds.unblock(pair);
    }

    @Test
    void i5_awaitLeaksNoDescriptor() throws IOException {
        int fd = fds.readyPair().near();
        expectNoLeak("await must close what it opens", () -> {
            fds.await(fd, READABLE);
            io.await(fd, READABLE, 0);
        });
    }

    @Test
    void i5_awaitReturnsNoneOnceTheTimeIsUp() throws IOException {
        expectTimeOut(fds.pair().near(), 20);
    }

    @Test
    void i5_theEndOfAConnectDoesNotEndAWaitForInput() throws IOException {
        expectTimeOut(fds.connect(fds.listen(Descriptors.ANY_PORT)), 20);
    }

    @Test
    void i5_norDoesAnotherThreadThatClosesAnotherFd() throws IOException {
        require(Capability.REAL_TIME);
        int listener = fds.disown(listenerOnceWatchedBy(loop));
        AeIo elsewhere = closeAfterTest(newLoop()).io();
        int idle = fds.pair().near();
        Worker closer = Worker.soon(() -> elsewhere.close(listener));
        expectTimeOut(idle, 50);
        join(closer, "the close to return");
    }

    @Test
    void i5_signalsNeitherShortenNorRestartTheWait() throws IOException {
        require(Capability.SIGNALS);
        afterTest(Host.signalThisThread()::destroy);
        expectTimeOut(fds.pair().near(), 60);
    }

    @Test
    void i5_aNegativeOrHugeTimeWaitsUntilTheFdIsReady() throws IOException {
        require(Capability.REAL_TIME);
        for (long millis : new long[] {-1, 1L << 32, Long.MAX_VALUE}) {
            Pair pair = fds.pair();
            Worker writer = Worker.soon(writeFromElsewhere(pair));
            assertEquals(READABLE, io.await(pair.near(), READABLE, millis), "await must wait for the write");
            join(writer, "the write to return");
        }
    }

    @Test
    void i5_awaitLeavesRegistrationsAloneAndWorksInAProc() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read", () -> fds.await(fd, WRITABLE)));
        loop.createFileEvent(fds.readyPair().near(), READABLE, calls.file("read", () -> elapse(1)));
        fds.await(fd, WRITABLE);
        expectPass("await must not disturb the pass", "read", "read");
        assertEquals(READABLE, loop.getFileEvents(fd), "await must not change the mask");
        expectPass("await must not disturb the next pass", "read", "read");
    }

    @Test
    void i5_anInterruptEndsTheWait() throws IOException {
        Pair pair = fds.pair();
        Thread.currentThread().interrupt();
        expectInterrupted(pair.near());
        Worker.soon(Thread.currentThread()::interrupt);
        expectInterrupted(pair.near());
        fds.expectWorks(pair);
    }

    @Test
    void i6_anFdMovesBetweenLoops() throws IOException {
        Pair pair = fds.tcpPair();
        AeEventLoop other = closeAfterTest(newLoop());
        loop.createFileEvent(pair.near(), READABLE, calls.file("first"));
        fds.send(pair, "x");
        expectPass("the fd is ready", "first");

        loop.deleteFileEvent(pair.near(), READABLE);
        other.createFileEvent(pair.near(), READABLE, calls.file("second"));
        expectSleep("once the fd has moved away");
        other.processEvents(ALL_EVENTS | DONT_WAIT);
        calls.expect("the other loop must get the fd's events", "second");
        new Descriptors(other.io(), patience).expect(pair.near(), "x");

        other.deleteFileEvent(pair.near(), READABLE);
        loop.createFileEvent(pair.near(), READABLE, calls.file("first"));
        other.close();
        fds.send(pair, "y");
        expectPass("the fd must be able to move back", "first");
    }

    @Test
    void i6_anFdOutlivesTheLoopThatOpenedIt() throws IOException {
        Pair pair;
        try (AeEventLoop opener = newLoop()) {
            int[] ends = opener.io().socketPair();
            pair = new Pair(fds.own(ends[0]), fds.own(ends[1]));
        }
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        fds.send(pair, "x");
        expectPass("an fd from a closed loop must work in another", "read");
    }

    @Test
    void i6_anFdClosesAfterAnotherThreadHasClosedItsFormerLoop() throws IOException {
        AeEventLoop former = closeAfterTest(newLoop());
        int listener = listenerOnceWatchedBy(former);
        SocketAddress address = io.localAddress(listener);
        join(Worker.start(former::close), "the loop to close");
        fds.close(listener);
        fds.expectWorks(fds.connection(fds.listen(address)));
    }

    private int listenerOnceWatchedBy(AeEventLoop watcher) throws IOException {
        int listener = fds.listen(Descriptors.ANY_PORT);
        watcher.createFileEvent(listener, READABLE, calls.file("accept"));
        watcher.processEvents(ALL_EVENTS | DONT_WAIT);
        watcher.deleteFileEvent(listener, READABLE);
        return listener;
    }

    private void expectTimeOut(int idle, long millis) throws IOException {
        long start = loop.nanoTime();
        assertEquals(NONE, io.await(idle, READABLE, millis), "await must return NONE when the time is up");
        assertTrue(loop.nanoTime() - start >= TimeUnit.MILLISECONDS.toNanos(millis), "await must not give up early");
    }

    private void expectInterrupted(int idle) {
        assertThrows(InterruptedIOException.class, () -> io.await(idle, READABLE, -1), "an interrupt must end await");
        assertTrue(Thread.interrupted(), "await must leave the interrupt flag set");
    }
}
