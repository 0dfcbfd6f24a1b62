package org.ae4j.nio;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.SelectableChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The JDK defers the close of a channel that a selector knows. */
@Timeout(30)
class NioPollerTest {
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    @AutoClose
    private final NioPoller poller;

    @AutoClose
    private final AeEventLoop other = Ae.builder().backend("nio").build();

    private final AeIo io;

    NioPollerTest() throws IOException {
        poller = new NioPoller();
        io = poller.io();
    }

    @Test
    void theStandardStreamsAreRefused() {
        IOException refusal = assertThrows(IOException.class, () -> poller.update(0, NONE, READABLE));
        assertTrue(refusal.getMessage().contains("cannot use the system's descriptors"), refusal.getMessage());
    }

    @Test
    void aWakeupOutlivesTheSelectThatReleasesAListener() throws IOException {
        int listener = io.listen(ANY_PORT, 1);
        poller.update(listener, NONE, READABLE);
        poller.wakeup();
        io.close(listener);
        poller.poll(-1, (fd, mask) -> {});
        assertFalse(Thread.interrupted(), "the time-out ended the poll");
    }

    @Test
    void aListenerThatASleepingLoopOnceWatchedIsFreeAtOnce() throws Exception {
        new Thread(other::run).start();
        int listener = io.listen(ANY_PORT, 1);
        SocketAddress address = io.localAddress(listener);
        for (int i = 0; i < 100; i++) {
            watchOnceInOtherLoop(listener);
            io.close(listener);
            listener = io.listen(address, 1);
        }
        assertEquals(address, io.localAddress(listener));
        io.close(listener);
    }

    @Test
    void aSleepingLoopLetsGoOfAStreamThatWasClosedElsewhere() throws Exception {
        new Thread(other::run).start();
        int[] pair = io.socketPair();
        SelectableChannel channel = Handles.get(pair[0]).selectable();
        watchOnceInOtherLoop(pair[0]);
        Thread.sleep(20);
        io.close(pair[0]);
        io.close(pair[1]);
        while (channel.isRegistered()) {
            Thread.sleep(1);
        }
    }

    @Test
    void closedStreamsDoNotPileUpBetweenPolls() throws IOException {
        List<SelectableChannel> closed = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            for (int fd : io.socketPair()) {
                closed.add(Handles.get(fd).selectable());
                poller.update(fd, NONE, READABLE);
                io.close(fd);
            }
        }
        assertTrue(closed.stream().filter(SelectableChannel::isRegistered).count() < 64);
    }

    private void watchOnceInOtherLoop(int fd) throws Exception {
        CompletableFuture.runAsync(
                        () -> {
                            other.createFileEvent(fd, READABLE, (loop, ready, data, mask) -> {});
                            other.deleteFileEvent(fd, READABLE);
                        },
                        other)
                .get();
    }
}
