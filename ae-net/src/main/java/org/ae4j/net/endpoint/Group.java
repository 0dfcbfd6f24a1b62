package org.ae4j.net.endpoint;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ThreadFactory;
import java.util.function.Function;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Log;
import org.ae4j.shared.Failures;

/** The threads of an {@link org.ae4j.net.AeLoopGroup}, from their start to their shutdown. Any thread may call it. */
public final class Group {
    private record Member(LoopThread runner, Site site) {
        Thread thread() {
            return runner.thread();
        }

        /** An outside thread that closes a loop runs that loop's last callbacks, and the loop's thread waits for it. */
        boolean waitsForCaller() {
            return thread() == Thread.currentThread() || site.loop().inEventLoop();
        }
    }

    private final List<Member> members = new ArrayList<>();
    private final Thread watcher = new Thread(this::watch, "ae-watchdog");
    private final List<Watchdog> watchdogs = new ArrayList<>();

    /** Starts every loop and allocates the memory that its connections need. If one fails, all are closed. */
    public Group(int size, ThreadFactory factory, Ae.Builder builder) {
        Log.prepare();
        List<LoopThread> threads = new ArrayList<>();
        List<AeEventLoop> loops = new ArrayList<>();
        boolean started = false;
        try {
            while (threads.size() < size) {
                AeEventLoop loop = builder.build();
                loops.add(loop);
                threads.add(new LoopThread(loop, factory));
            }
            threads.forEach(runner -> runner.thread().start());
            // Every loop polls once, which allocates its backend's memory, before any allocates ae-net's larger
            // buffers.
            for (LoopThread thread : threads) {
                LoopThread.call(thread.loop(), () -> thread);
            }
            for (LoopThread thread : threads) {
                members.add(new Member(thread, LoopThread.call(thread.loop(), () -> Site.of(thread.loop()))));
                watchdogs.add(new Watchdog(thread.loop(), thread.thread()));
            }
            watcher.setDaemon(true);
            watcher.start();
            started = true;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            if (!started) {
                loops.forEach(AeEventLoop::close);
            }
        }
    }

    /** The loops, in the order of their threads' numbers. */
    public List<AeEventLoop> loops() {
        return members.stream().map(member -> member.site.loop()).toList();
    }

    /** See {@link org.ae4j.net.AeLoopGroup#shutdown}. */
    public void shutdown(Duration grace) {
        Deadline deadline = Deadline.after(members.get(0).site.loop(), "the grace period", grace);
        members.forEach(member -> member.site.incoming().shut());
        List<Member> able =
                members.stream().filter(member -> !member.runner.isExiting()).toList();
        List<Site> sites = able.stream().map(Member::site).toList();
        sites.forEach(site ->
                Site.submit(site.loop(), () -> site.loop().after(deadline.timeLeft(), site::endGracePeriod)));
        // Accepted connections go first, since they may need outgoing ones to finish.
        Runnable closeLoops = () -> Failures.forEach(sites, site -> site.loop().close());
        finish(sites, Site::incoming, () -> finish(sites, Site::outgoing, closeLoops));
        if (members.stream().noneMatch(Member::waitsForCaller)) {
            awaitThreads(able, deadline);
        }
    }

    private static void finish(List<Site> sites, Function<Site, Site.Side> side, Runnable then) {
        sites.forEach(site -> Site.submit(site.loop(), side.apply(site)::finish));
        new RollCall(sites, side, then).start();
    }

    /** Looks at the loops until their last thread has ended. It allocates only inside the try, as the heap may be full. */
    private void watch() {
        for (int i = 0; i < members.size(); i++) {
            Thread thread = members.get(i).thread();
            while (thread.isAlive()) {
                try {
                    NANOSECONDS.timedJoin(thread, Watchdog.GAP);
                    watchdogs.forEach(Watchdog::look);
                } catch (InterruptedException | RuntimeException | Error e) {
                    // Like the loops' threads, this one ends only with the loops. There is nobody to tell.
                }
            }
        }
    }

    private void awaitThreads(List<Member> able, Deadline deadline) {
        try {
            for (Member member : able) {
                NANOSECONDS.timedJoin(member.thread(), deadline.timeLeft().toNanos() + Tuning.TIME_TO_CLOSE);
                if (member.thread().isAlive()) {
                    Log.warn(
                            "a loop has outlasted its grace period, and will close when it can",
                            Watchdog.whereIs(member.thread()));
                }
            }
            if (members.stream().noneMatch(member -> member.thread().isAlive())) {
                NANOSECONDS.timedJoin(watcher, Tuning.QUIET);
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
