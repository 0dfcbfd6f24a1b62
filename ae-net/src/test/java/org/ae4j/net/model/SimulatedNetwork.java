package org.ae4j.net.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.io.IOException;
import java.util.EnumSet;
import java.util.Set;
import org.ae4j.Ae;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;

/** The simulator, with some of its faults. A seed gives the same run every time. */
final class SimulatedNetwork implements Network {
    private static final long MILLISECOND = MILLISECONDS.toNanos(1);

    private final Set<Fault> faults = EnumSet.noneOf(Fault.class);
    private final SimBackend sim;
    private final AePoller poller;
    /** Nobody writes to it, so a wait for it moves the clock, even from inside a callback. */
    private final int silentPipe;

    SimulatedNetwork(long seed) throws IOException {
        Dice dice = new Dice(~seed);
        for (Fault fault : Fault.values()) {
            if (dice.oneIn(fault == Fault.RESETS || fault == Fault.PARTITIONS ? 6 : 2)) {
                faults.add(fault);
            }
        }
        sim = new SimBackend(seed, faults);
        poller = sim.openPoller();
        silentPipe = poller.io().pipe()[0];
    }

    @Override
    public AeBackend backend() {
        return sim;
    }

    @Override
    public AeIo io() {
        return poller.io();
    }

    @Override
    public long now() {
        return sim.nanoTime();
    }

    @Override
    public void elapse(long nanos) throws IOException {
        io().await(silentPipe, Ae.READABLE, (nanos + MILLISECOND - 1) / MILLISECOND);
    }

    @Override
    public boolean waitForKernel(long event) {
        return false;
    }

    @Override
    public long roundTrip() {
        return faults.contains(Fault.PARTITIONS)
                ? NEVER
                : MILLISECONDS.toNanos(faults.contains(Fault.LATENCY) ? 150 : 50);
    }

    @Override
    public boolean resetsByItself() {
        return faults.contains(Fault.RESETS);
    }

    @Override
    public int unseenProgress(int receiveBuffer) {
        return 2 * receiveBuffer;
    }

    @Override
    public int unixCapacity(int sendBuffer) {
        return sendBuffer;
    }

    @Override
    public boolean countsAcknowledgements() {
        return true;
    }

    @Override
    public int unseenTail() {
        return 0;
    }

    @Override
    public void close() throws IOException {
        poller.close();
    }

    @Override
    public String toString() {
        return "simulator " + faults;
    }
}
