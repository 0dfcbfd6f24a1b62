package org.ae4j.examples.soak;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.net.AeServer;

/**
 * Drives three loops, one tick at a time: an echo server, its clients, and a loop that gets only tasks, so that no
 * other event can hide a lost wake-up. In every tick it waits for each loop, so the counts that it reads are at least
 * that recent.
 */
final class Soak {
    /** A tick is long, since on select each pass examines every descriptor. */
    static final long TICK_MILLIS = 200;

    /** What has not happened within {@code patience} counts as lost. */
    record Plan(Duration duration, int connections, int rate, Duration patience) {}

    /** A loop with connections. It also sends tasks to the other such loop. */
    private record Side(AeEventLoop loop, Timers timers, Tasks toOther) {
        Side(AeEventLoop loop, AeEventLoop other, Faults faults) {
            this(loop, new Timers(loop, faults), new Tasks(other, faults));
        }
    }

    private final Plan plan;
    private final Faults faults;
    private final PrintStream out;
    private final AeEventLoop quiet;
    private final Side serving;
    private final Side calling;
    private final List<Tasks> fromHere;
    private final AeServer server;
    private final Traffic traffic;
    private final Footprint footprint;

    private Soak(Plan plan, List<AeEventLoop> loops, Faults faults, PrintStream out) {
        this.plan = plan;
        this.faults = faults;
        this.out = out;
        quiet = loops.get(0);
        serving = new Side(loops.get(1), loops.get(2), faults);
        calling = new Side(loops.get(2), loops.get(1), faults);
        fromHere = loops.stream().map(loop -> new Tasks(loop, faults)).toList();
        server = CompletableFuture.supplyAsync(this::listen, serving.loop).join();
        footprint = new Footprint(plan.connections, faults);
        traffic = new Traffic(calling.loop, server.address(), plan, faults);
    }

    /** Returns whether all went well. */
    static boolean run(Plan plan, Consumer<Ae.Builder> settings, PrintStream out) throws InterruptedException {
        Faults faults = new Faults(plan.patience);
        AeLoopGroup group = AeLoopGroup.start(
                3, "soak", settings.andThen(b -> b.onError((loop, error) -> faults.add("a callback threw", error))));
        try {
            return new Soak(plan, group.loops(), faults, out).run();
        } finally {
            // Closing the group would wait for its threads, and a fault may have left one stuck.
            group.loops().forEach(AeEventLoop::close);
        }
    }

    private boolean run() throws InterruptedException {
        out.printf(
                "soak on %s for %d s: %d connections, %d messages a second%n",
                quiet.getApiName(), plan.duration.toSeconds(), plan.connections, plan.rate);
        await("every connection to open", () -> {
            on(calling.loop, traffic::connectSome);
            return server.clients() == plan.connections;
        });
        long start = System.nanoTime();
        Duration cpuAtStart = Footprint.cpuTime();
        load(start);
        double cores = (double) Footprint.cpuTime().minus(cpuAtStart).toNanos() / (System.nanoTime() - start);
        windDown();
        Throwable fault = faults.first();
        if (fault != null) {
            out.println("FAILED: " + fault.getMessage());
            fault.printStackTrace(out);
            return false;
        }
        out.printf("PASSED: %s; %.2f of a core%n", totals(), cores);
        return true;
    }

    private void load(long start) throws InterruptedException {
        long tickNanos = MILLISECONDS.toNanos(TICK_MILLIS);
        long reportGap = Math.min(SECONDS.toNanos(10), plan.duration.toNanos() / 5);
        long nextReport = reportGap;
        int steps = (int) ((plan.rate * TICK_MILLIS + 999) / 1000);
        for (long elapsed = 0; elapsed < plan.duration.toNanos() && faults.none(); ) {
            // The buffers of large messages must have gone by the time that the heap is measured.
            tick(steps, nextReport - elapsed > reportGap / 2);
            // A tick that overruns is not made up for.
            NANOSECONDS.sleep(tickNanos - (System.nanoTime() - start) % tickNanos);
            elapsed = System.nanoTime() - start;
            if (elapsed >= nextReport) {
                nextReport += reportGap;
                out.printf(
                        "%5d s: %d open, %s; %s%n",
                        NANOSECONDS.toSeconds(elapsed), server.clients(), totals(), footprint.sample());
            }
        }
    }

    private void tick(int steps, boolean withLarge) {
        calling.loop.execute(() -> traffic.step(steps, withLarge));
        for (Side side : List.of(serving, calling)) {
            side.loop.execute(() -> {
                side.timers.step(steps);
                side.toOther.submit(steps);
            });
        }
        fromHere.forEach(tasks -> tasks.submit(steps));
        List.of(quiet, serving.loop, calling.loop).forEach(loop -> on(loop, () -> {}));
    }

    private void windDown() throws InterruptedException {
        await("every connection to end", () -> {
            on(calling.loop, traffic::finish);
            return traffic.isFinished() && server.clients() == 0;
        });
        for (Side side : List.of(serving, calling)) {
            await("every timer to end", () -> {
                on(side.loop, side.timers::finish);
                return side.timers.live() == 0;
            });
            await("the loops to be empty", () -> {
                on(side.loop, () -> {});
                var stats = side.loop.stats();
                return stats.timersWaiting() == 0 && stats.fdsWaiting() == (side.loop == serving.loop ? 1 : 0);
            });
        }
        await("every task to run", () -> allTasks().allMatch(Tasks::allRan));
        await("every descriptor to be closed", footprint::descriptorsAreBack);
    }

    private AeServer listen() {
        try {
            return AeServer.builder(serving.loop)
                    .maxClients(Integer.MAX_VALUE)
                    .listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), () -> new Echo(faults));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String totals() {
        return "%d closed, %d messages, %d MB checked, %d timers, %d tasks"
                .formatted(
                        traffic.closed,
                        traffic.messages,
                        traffic.bytes / 1_000_000,
                        serving.timers.fired() + calling.timers.fired(),
                        allTasks().mapToLong(Tasks::run).sum());
    }

    private Stream<Tasks> allTasks() {
        return Stream.concat(fromHere.stream(), Stream.of(serving.toOther, calling.toOther));
    }

    private void await(String what, BooleanSupplier done) throws InterruptedException {
        long start = System.nanoTime();
        while (faults.none() && !done.getAsBoolean()) {
            if (faults.isOverdue(start)) {
                faults.add("waited in vain for " + what);
            }
            Thread.sleep(10);
        }
    }

    private void on(AeEventLoop loop, Runnable action) {
        try {
            CompletableFuture.runAsync(action, loop)
                    .orTimeout(plan.patience.toNanos(), NANOSECONDS)
                    .join();
        } catch (CompletionException e) {
            faults.add("a task failed, or never ran", e.getCause());
        }
    }
}
