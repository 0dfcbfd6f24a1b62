package org.ae4j.net.model;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.CALL_BEFORE_SLEEP;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;

/** The loop under test and all around it, on one thread. It makes the passes, and moves the clock when the loop rests. */
final class World {
    static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private static final long LONGEST_SLEEP = TimeUnit.MILLISECONDS.toNanos(100);
    private static final int FREE_PASSES = 1000, PASSES_PER_SECOND = 100;
    private static final String FAILED_SYNC = "the before-sleep proc fails, as planned";

    final Network network;
    final Settings settings;
    /** Null without TLS. */
    final Security security;

    final Journal journal;
    final Rule3MemoryIsCounted memory = new Rule3MemoryIsCounted(this);
    final Scratch scratch = new Scratch();
    final Warnings warnings = new Warnings();
    final Tap tap = new Tap(this);
    final AeEventLoop loop;
    final List<Conversation> conversations = new ArrayList<>();
    /** The peers' steps, which go on while a callback holds the loop. */
    final Agenda peerAgenda = new Agenda();

    final Agenda programAgenda = new Agenda();
    /** How many methods of connections are running. */
    int callsUnderWay;
    /** How many replies are ready, and wait among the loop's tasks. */
    int repliesUnderWay;

    private final Dice dice;
    private final Queue<Runnable> forBeforeSleepProc = new ArrayDeque<>();
    private boolean calm;
    private boolean loopClosed;
    private boolean skippingProc;
    private boolean procFailed;
    private long lastEvent;
    private long lastEventAt;
    private long fruitlessPasses;
    private boolean resting;
    private long procFailsAt;

    World(Network network, Security security, Dice dice) {
        this.security = security;
        this.network = network;
        this.dice = dice.fork();
        settings = Settings.draw(dice);
        procFailsAt = dice.oneIn(3) ? dice.millis(0, 2000) : Network.NEVER;
        journal = new Journal(network::now);
        loop = Ae.builder()
                .backend(tap)
                .onError((l, e) -> unexpected(e.getCause()))
                .build();
        if (settings.beforeSleepProc()) {
            loop.setBeforeSleepProc(l -> beforeSleep());
        }
    }

    long now() {
        return network.now();
    }

    /** How long nothing has happened for. */
    long stillness() {
        return journal.count() == lastEvent ? now() - lastEventAt : 0;
    }

    SocketAddress newAddress() {
        return settings.unix() ? UnixDomainSocketAddress.of(scratch.newPath()) : ANY_PORT;
    }

    boolean startsInTheClear() {
        return security != null && security.startsInTheClear();
    }

    /** Whether the last pass found nothing to do, and would have slept. */
    boolean isResting() {
        return resting;
    }

    /** From now on the handlers do nothing at random, and the peers hurry. */
    void calmDown() {
        calm = true;
    }

    boolean isCalm() {
        return calm;
    }

    boolean isSkippingProc() {
        return skippingProc;
    }

    boolean isLoopClosed() {
        return loopClosed;
    }

    void closeLoop() {
        loopClosed = true;
        skippingProc = false;
        conversations.forEach(talk -> talk.cutOffAt = Math.min(talk.cutOffAt, now()));
        journal.note("the program", "closes the loop");
        loop.close();
    }

    void inBeforeSleepProc(Runnable code) {
        if (settings.beforeSleepProc()) {
            forBeforeSleepProc.add(code);
        } else {
            code.run();
        }
    }

    /** Makes one pass, and sleeps if the loop would have. Returns whether it did. */
    boolean step(Runnable atRest) throws IOException {
        peerAgenda.takeDue(now());
        programAgenda.takeDue(now());
        long eventsBefore = journal.count();
        boolean rests = loopClosed || (pass() && journal.count() == eventsBefore && !loopClosed);
        resting = rests;
        memory.afterStep(rests);
        tellLive(Rule::afterStep);
        if (rests) {
            conversations.stream()
                    .filter(talk -> talk.isOpen() && !talk.mayBeCutOff())
                    .forEach(talk -> talk.tell(Rule::atRest));
            atRest.run();
            long sleep = loopClosed ? LONGEST_SLEEP : Math.min(LONGEST_SLEEP, tap.wantedSleep());
            elapse(Math.min(sleep, Math.min(peerAgenda.nextTime(), programAgenda.nextTime()) - now()));
        }
        checkForSpin();
        journal.throwAnyBreach();
        return rests;
    }

    /** Lets time go by without a pass. */
    void holdTheLoop(long nanos) {
        try {
            for (long end = now() + nanos; now() < end; peerAgenda.takeDue(now())) {
                elapse(Math.min(end, peerAgenda.nextTime()) - now());
            }
            tellLive(Rule::loopWasHeld);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    void unexpected(Throwable thrown) {
        if (!FAILED_SYNC.equals(thrown.getMessage())) {
            journal.check(false, "P14", "the loop", "%s at %s", thrown, Arrays.toString(thrown.getStackTrace()));
        }
    }

    /** Returns whether it was an ordinary pass that found nothing to do and would have slept. */
    private boolean pass() {
        boolean skips = settings.beforeSleepProc() && !calm && dice.oneIn(10);
        skippingProc = skips;
        procFailed = false;
        int handled = loop.processEvents(ALL_EVENTS | (skips ? 0 : CALL_BEFORE_SLEEP));
        skippingProc = false;
        boolean idle = handled == 0 && tap.wantedSleep() > 0;
        fruitlessPasses += idle ? 0 : 1;
        return idle && !skips && !procFailed;
    }

    private void beforeSleep() {
        skippingProc = false;
        for (int due = forBeforeSleepProc.size(); due > 0 && !forBeforeSleepProc.isEmpty(); due--) {
            forBeforeSleepProc.remove().run();
        }
        // It throws once, most often while output is waiting.
        if (!calm && !loopClosed && now() >= procFailsAt && (hasUnsentOutput() || dice.oneIn(20))) {
            journal.note("the before-sleep proc", "throws");
            tellLive(Rule::beforeSleepProcThrew);
            procFailsAt = Network.NEVER;
            procFailed = true;
            throw new IllegalStateException(FAILED_SYNC);
        }
        tellLive(Rule::beforeSleepProcReturned);
    }

    private boolean hasUnsentOutput() {
        return conversations.stream().anyMatch(talk -> talk.isLive() && talk.connection.unsentBytes() > 0);
    }

    private void elapse(long nanos) throws IOException {
        long before = now();
        network.elapse(Math.max(0, nanos));
        tellLive(rule -> rule.elapsed(now() - before));
    }

    private void tellLive(Consumer<Rule> event) {
        conversations.stream().filter(Conversation::isLive).forEach(talk -> talk.tell(event));
    }

    private void checkForSpin() {
        if (journal.count() != lastEvent) {
            lastEvent = journal.count();
            lastEventAt = now();
            fruitlessPasses = 0;
        }
        long allowed = FREE_PASSES + PASSES_PER_SECOND * TimeUnit.NANOSECONDS.toSeconds(stillness());
        journal.check(
                fruitlessPasses <= allowed,
                "C17",
                "the loop",
                "it spins, with %s",
                fruitlessPasses > allowed ? loop.listFileEvents() : "");
    }
}
