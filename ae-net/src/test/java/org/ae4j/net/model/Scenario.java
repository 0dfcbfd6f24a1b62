package org.ae4j.net.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeConnectionOptions;

/**
 * One seed. First comes a storm, in which anything may happen. In the calm after it every byte must get through. Then
 * the handlers close, every connection must end, and nothing may be left behind.
 */
final class Scenario implements AutoCloseable {
    /** Longer than any time-out, and than the partitions that a packet and its answer can meet. */
    private static final long HANG = MINUTES.toNanos(5);

    private static final long LULL = MILLISECONDS.toNanos(200);

    private final Dice dice;
    private final World world;
    private final AeConnectionOptions options;
    private final Service service;
    private final List<CompletableFuture<?>> connects = new ArrayList<>();
    private final int stormMillis;

    Scenario(Network network, boolean tls, long seed) throws IOException {
        dice = new Dice(seed);
        world = new World(network, tls ? Security.draw(dice) : null, dice);
        options = (tls && !world.startsInTheClear())
                ? world.settings.toOptions().withTls(world.security.tls())
                : world.settings.toOptions();
        service = new Service(world, options);
        stormMillis = dice.between(500, 6000);
    }

    void play() throws IOException {
        boolean pipes = world.security == null && dice.oneIn(5);
        int count = (world.settings.crowded() && world.security == null) ? dice.between(10, 24) : dice.between(1, 5);
        for (int number = pipes ? (count + 2) / 3 : count; number > 0; number--) {
            if (pipes) {
                planProxy(2 * number);
            } else {
                planConversation(new Conversation(world, number, dice.oneIn(3), dice).withActor(dice));
            }
        }
        planEnding();
        while (world.now() < MILLISECONDS.toNanos(stormMillis)) {
            world.step(service::atRest);
        }
        world.programAgenda.takeDue(world.now());

        world.calmDown();
        await("C21", "a connect never ends", () -> connects.stream().allMatch(CompletableFuture::isDone));
        awaitEach("C7 or C13", "it hangs with bytes on their way", t -> !t.isLive() || t.actor.hasSettled());

        awaitEach("C11", "it never ends after close", Scenario::closeOnce);
        service.close();
        await("C18", "descriptors or timers are left", this::isClean);
        awaitEach("C3", "its peer sees neither an end nor a reset", t -> !t.closed || t.peer.hasFinishedReading());
        world.conversations.stream().filter(talk -> talk.closed).forEach(talk -> talk.tell(Rule::finished));
        service.finished();
        world.journal.throwAnyBreach();
    }

    String describe() {
        return world.network + "\n" + world.settings + "\n" + (world.security == null ? "" : world.security + "\n")
                + world.conversations.stream().map(Conversation::describe).collect(joining("\n"))
                + "\nThe last events:\n" + world.journal.lastEvents();
    }

    @Override
    public void close() throws IOException {
        world.calmDown();
        world.closeLoop();
        world.conversations.forEach(talk -> talk.peer.leave());
        world.warnings.close();
        world.scratch.close();
    }

    private void planProxy(int number) {
        Conversation near = new Conversation(world, number - 1, false, dice);
        Conversation far = new Conversation(world, number, dice.oneIn(2), dice);
        boolean bothWays = !dice.oneIn(3);
        planConversation(near.withPartner(far, true, bothWays, dice));
        planConversation(far.withPartner(near, bothWays, true, dice));
    }

    private void planConversation(Conversation talk) {
        world.conversations.add(talk);
        world.programAgenda.at(dice.oneIn(2) ? 0 : dice.millis(0, stormMillis / 2), () -> start(talk));
        for (int left = dice.between(0, 6); left > 0; left--) {
            inTheStorm(talk.actor::act);
        }
        Dice peerDice = dice.fork();
        for (int left = dice.between(0, 4); left > 0; left--) {
            Move move = dice.pick(dice.oneIn(2) ? Move.values() : new Move[] {Move.STALL, Move.TALK, Move.HALF_CLOSE});
            world.peerAgenda.at(dice.millis(0, stormMillis - 1), () -> talk.peer.make(move, peerDice));
        }
    }

    private void start(Conversation talk) throws IOException {
        if (talk.isClient) {
            connects.add(AeClient.connect(world.loop, talk.peer.listen(), Duration.ofSeconds(20), options, talk.actor));
        } else {
            service.receive(talk.peer);
        }
    }

    private void planEnding() {
        if (world.security != null && dice.oneIn(4)) {
            // Handshakes are soon over, so a shutdown at any time would seldom meet one.
            long grace = dice.oneIn(3) ? 0 : dice.millis(0, 3000);
            world.programAgenda.at(dice.millis(1, 200), () -> Place.TASK.run(world, () -> service.shutDown(grace)));
        }
        if (dice.oneIn(4)) {
            long grace = dice.millis(0, 3000);
            inTheStorm(() -> service.shutDown(grace));
        }
        if (dice.oneIn(8)) {
            inTheStorm(service::close);
        }
        if (dice.oneIn(8)) {
            inTheStorm(world::closeLoop);
        }
    }

    private void inTheStorm(Runnable code) {
        Place place = dice.pick(Place.values());
        world.programAgenda.at(dice.millis(0, stormMillis - 1), () -> place.run(world, code));
    }

    private static boolean closeOnce(Conversation talk) {
        if (talk.isLive() && !talk.closeCalled()) {
            talk.actor.close();
        }
        return !talk.isLive();
    }

    private boolean isClean() {
        return world.tap.openDescriptors().isEmpty()
                && (world.isLoopClosed()
                        || (world.loop.listTimeEvents().isEmpty()
                                && world.loop.listFileEvents().isEmpty()));
    }

    private void awaitEach(String rule, String failure, Predicate<Conversation> done) throws IOException {
        for (Conversation talk : world.conversations) {
            await(
                    rule,
                    talk,
                    failure,
                    () -> world.conversations.stream().filter(done).toList().contains(talk));
        }
    }

    private void await(String rule, String failure, BooleanSupplier done) throws IOException {
        await(rule, "the loop", failure, done);
    }

    private void await(String rule, Object who, String failure, BooleanSupplier done) throws IOException {
        while (!done.getAsBoolean()) {
            if (world.step(service::atRest) && world.stillness() > LULL) {
                boolean patient = world.network.waitForKernel(world.journal.count());
                world.journal.check(patient || world.stillness() < HANG, rule, who, failure);
            }
        }
    }
}
