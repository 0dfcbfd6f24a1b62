package org.ae4j.net.model;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.util.concurrent.locks.LockSupport;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.support.Installed;

/**
 * Loopback. The kernel delays acknowledgements and probes windows in real time, which the clock here leaves far behind.
 * So no rule assumes that a packet has arrived until one end has shown it, and a busy machine cannot fail a seed.
 */
final class RealNetwork implements Network {
    private static final long PATIENCE = SECONDS.toNanos(10);

    private final AeBackend backend;
    private final AePoller poller;
    private final boolean countsAcknowledgements;
    private long now;
    private long lastEvent = -1;
    private long waitingSince;

    RealNetwork(String name) throws IOException {
        backend = Installed.named(name);
        poller = backend.openPoller();
        countsAcknowledgements = !name.equals("nio");
    }

    @Override
    public AeBackend backend() {
        return backend;
    }

    @Override
    public AeIo io() {
        return poller.io();
    }

    @Override
    public long now() {
        return now;
    }

    @Override
    public void elapse(long nanos) {
        now += nanos;
    }

    @Override
    public boolean waitForKernel(long event) {
        if (event != lastEvent) {
            lastEvent = event;
            waitingSince = System.nanoTime();
        }
        LockSupport.parkNanos(MICROSECONDS.toNanos(200));
        return System.nanoTime() - waitingSince < PATIENCE;
    }

    @Override
    public long roundTrip() {
        return NEVER;
    }

    @Override
    public boolean resetsByItself() {
        return false;
    }

    /** Linux doubles the buffer, and one window more may be on its way. An estimate moves by whole packets. */
    @Override
    public int unseenProgress(int receiveBuffer) {
        return 4 * receiveBuffer + (countsAcknowledgements ? 0 : 128 << 10);
    }

    /** Linux lets the pages of one {@code sendfile} overshoot the buffer by far. */
    @Override
    public int unixCapacity(int sendBuffer) {
        return 2 * sendBuffer + Content.LONGEST_PIECE;
    }

    @Override
    public boolean countsAcknowledgements() {
        return countsAcknowledgements;
    }

    @Override
    public int unseenTail() {
        return countsAcknowledgements ? 0 : 2 << 10;
    }

    @Override
    public void close() throws IOException {
        poller.close();
    }

    @Override
    public String toString() {
        return "loopback";
    }
}
