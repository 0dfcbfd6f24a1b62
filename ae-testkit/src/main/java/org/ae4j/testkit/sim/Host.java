package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.nio.channels.FileChannel;
import java.nio.file.FileSystem;
import java.time.Clock;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.Random;
import java.util.concurrent.Executor;
import java.util.random.RandomGenerator;
import javax.net.ssl.SSLContext;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimHost;
import org.jspecify.annotations.Nullable;

/** A machine with a disk, which starts and ends its program. */
final class Host implements SimHost, SimProcess.Parent {
    private static final double SLOWEST_CLOCK = 0.001, FASTEST_CLOCK = 1_000;

    private final Machine machine;
    private final Timeline timeline;
    private final Scheduler scheduler;
    private final SetUp setUp;
    private final Disk disk;
    private final SimFileSystem files;
    private final Dice boots, delays;
    private final RandomGenerator random;

    private SimProcess process;
    private @Nullable Background background;
    private @Nullable HostTls tls;
    private @Nullable SSLContext tlsContext;
    private boolean settingUp;
    private @Nullable SimPoller poller;
    /** A crash or a restart that has to wait until the program's code has returned. */
    private @Nullable Runnable pending;

    Host(Machine machine, Scheduler scheduler, SetUp setUp) {
        this.machine = machine;
        this.timeline = machine.network().timeline();
        this.scheduler = scheduler;
        this.setUp = setUp;
        disk = new Disk(machine, scheduler, () -> process);
        files = new SimFileSystem(machine.name(), disk);
        delays = machine.dice("background");
        boots = machine.dice("boots");
        random = new Random(machine.dice("program").anyLong());
        machine.clock().boot(boots);
        process = new SimProcess(machine, this);
        process.end("host " + machine.name() + " has not started");
    }

    Machine machine() {
        return machine;
    }

    Disk disk() {
        return disk;
    }

    @Override
    public String name() {
        return machine.name();
    }

    @Override
    public InetAddress address() {
        return machine.address();
    }

    @Override
    public boolean isUp() {
        return process.isAlive();
    }

    /** Whether a restart only waits for the last program's code to be unwound. */
    boolean isAboutToStart() {
        return !isUp() && pending != null;
    }

    @Override
    public AeEventLoop loop() {
        process.checkAlive();
        return requireNonNull(poller).loop();
    }

    @Override
    public void crash() {
        cutPower();
        unwindIfExecuting();
    }

    @Override
    public void crashInNextForce() {
        if (isUp()) {
            disk.onNextForce(this::crash);
        }
    }

    /**
     * Crashes the host at the end of the pass that makes its next force, so that whatever the pass announces has been
     * sent.
     */
    void crashAfterNextForce() {
        if (isUp()) {
            disk.onNextForce(this::crashOnceAnnounced);
        }
    }

    @Override
    public void kill() {
        exit("was killed");
        unwindIfExecuting();
    }

    @Override
    public void restart() {
        if (isUp()) {
            cutPower();
        }
        if (process.isExecuting() || process.isBlocked()) {
            pending = this::start;
            unwindIfExecuting();
        } else {
            start();
        }
    }

    @Override
    public void pause(Duration time) {
        long nanos = Timeline.nanos(time);
        if (isUp()) {
            announce("pauses for " + Trace.seconds(nanos));
            process.pauseUntil(timeline.after(nanos));
        }
    }

    @Override
    public void setClockRate(double rate) {
        if (!(rate >= SLOWEST_CLOCK && rate <= FASTEST_CLOCK)) {
            throw new IllegalArgumentException("the clock rate is not from 0.001 to 1,000: " + rate);
        }
        announce("sets its clock rate to " + Math.round(rate * 1e6) + " in a million");
        machine.clock().setRate(rate);
        wake();
    }

    /** Call it when the faults have changed. */
    void updateDrift() {
        if (machine.clock().setDrifting(boots.isOn(Fault.CLOCK_DRIFT))) {
            machine.network()
                    .trace()
                    .milestone(name(), "has a clock rate of " + machine.clock().ratePerMillion() + " in a million");
            wake();
        }
    }

    @Override
    public Clock wallClock() {
        return machine.clock().wall().withZone(ZoneOffset.UTC);
    }

    @Override
    public RandomGenerator random() {
        return random;
    }

    @Override
    public SSLContext tlsContext() {
        if (tlsContext == null) {
            tls = tls == null ? new HostTls(machine) : tls;
            tlsContext = tls.newContext();
        }
        return tlsContext;
    }

    @Override
    public Executor background() {
        scheduler.adoptThread();
        process.checkAlive();
        return requireNonNull(background);
    }

    @Override
    public FileSystem fileSystem() {
        scheduler.adoptThread();
        return files;
    }

    @Override
    public FileChannel openFile(String name) {
        scheduler.adoptThread();
        process.checkAlive();
        return files.openFile(requireNonNull(name, "name"));
    }

    @Override
    public byte[] readFile(String name) {
        scheduler.adoptThread();
        return files.readFile(name);
    }

    @Override
    public void note(String text) {
        machine.network().trace().note(name(), requireNonNull(text, "text"));
    }

    /** A real program's {@code run} would return here, and its {@code main} would then close the loop and end. */
    @Override
    public void loopStopped() {
        loop().close();
    }

    @Override
    public void loopClosed() {
        exit("closed its loop");
    }

    @Override
    public void waits() {
        if (settingUp) {
            throw new IllegalStateException(
                    "the set-up of host " + name() + " must return, and leave the loop for the simulation to run");
        }
    }

    /** A disk fault that escapes ends the program, as it would a real one, and is no failure of the test. */
    @Override
    public void threw(Throwable thrown) {
        if (Disk.isToBlameFor(thrown)) {
            exit("died of a disk fault");
        } else {
            announce("throws " + Disk.describe(thrown));
        }
    }

    @Override
    public void returned() {
        Runnable action = pending;
        if (action != null) {
            pending = null;
            action.run();
        }
    }

    @Override
    public String toString() {
        return name();
    }

    private void start() {
        announce("starts");
        if (!machine.isPowered()) {
            machine.clock().boot(boots);
        }
        machine.powerOn();
        updateDrift();
        process = new SimProcess(machine, this);
        disk.programStarts();
        background = new Background(process, scheduler, delays);
        poller = new SimPoller(process, scheduler);
        AeEventLoop loop =
                Ae.builder().backend(new Backend(poller, machine.clock())).build();
        try {
            scheduler.withoutDriving(() -> process.execute(() -> runSetUp(loop)));
        } catch (RuntimeException | Error e) {
            exit("failed to start");
            throw e;
        } finally {
            synchronized (timeline) {
                machine.takeRetransmissions();
            }
        }
    }

    private void runSetUp(AeEventLoop loop) {
        settingUp = true;
        try {
            setUp.start(this, loop);
        } catch (RuntimeException e) {
            throw e;
        } catch (Exception e) {
            throw new IllegalStateException("the set-up of host " + name() + " threw " + e, e);
        } finally {
            settingUp = false;
        }
    }

    /** What a background task has forced is announced by later passes, at the same instant. */
    private void crashOnceAnnounced() {
        if (loop().inEventLoop()) {
            pending = this::crash;
        } else {
            loop().execute(() -> loop().after(Duration.ofNanos(1), this::crash));
        }
    }

    private void cutPower() {
        if (!machine.isPowered()) {
            return;
        }
        if (isUp()) {
            endProcess("crashed");
        } else {
            announce("crashed");
        }
        synchronized (timeline) {
            machine.powerOff();
            disk.losePower();
        }
    }

    private void exit(String how) {
        if (isUp()) {
            endProcess(how);
            synchronized (timeline) {
                machine.handles().closeAll();
            }
        }
    }

    private void endProcess(String how) {
        announce(how);
        String fate = "host " + name() + " " + how + " at " + Trace.seconds(timeline.now());
        process.end(fate);
        tlsContext = null;
        pending = null;
        disk.closeFiles();
        requireNonNull(poller).abandon();
    }

    private void announce(String event) {
        machine.network().trace().lifeEvent(name(), event);
    }

    /** Has the loop work out again when its next timer is due. */
    private void wake() {
        if (poller != null) {
            scheduler.wake(poller.turn());
        }
    }

    private void unwindIfExecuting() {
        if (process.isExecuting()) {
            process.checkAlive();
        }
    }

    /** Gives one loop its poller and the host's clock. */
    private record Backend(AePoller openPoller, HostClock clock) implements AeBackend {
        @Override
        public String name() {
            return "sim";
        }

        @Override
        public int priority() {
            return 0;
        }

        @Override
        public void checkAvailable() {}

        @Override
        public long nanoTime() {
            return clock.now();
        }
    }
}
