package org.ae4j.net.model;

import java.util.function.BiConsumer;

/** What a program may do to a connection, from anywhere. A new constant joins the test by being here. */
enum Operation {
    WRITE_SMALL(4, (actor, dice) -> actor.write(dice.size(2000))),
    WRITE_LARGE(3, (actor, dice) -> actor.write(actor.large())),
    WRITE_SHARED(4, (actor, dice) -> actor.writeShared(actor.anySize(), dice.oneIn(2))),
    WRITE_FILE(4, (actor, dice) -> actor.writeFile(actor.anySize())),
    WRITE_SHARED_AND_REUSE(2, (actor, dice) -> actor.writeSharedAndReuse(actor.anySize())),
    WRITE_FILE_AND_CHANGE(
            2, (actor, dice) -> actor.writeFileAndChange(actor.anySize(), dice.pick(FileChange.values()))),
    WRITE_FROM_A_TASK(2, (actor, dice) -> actor.writeFromATask(actor.anySize())),
    WRITE_LATER(4, (actor, dice) -> actor.writeLater(dice.oneIn(8) ? 0 : actor.anySize())),
    PIPELINE_REPLIES(2, (actor, dice) -> {
        for (int left = dice.between(2, 6); left > 0; left--) {
            actor.writeLater(dice.size(2000));
            actor.write(dice.oneIn(2) ? 0 : dice.size(2000));
        }
    }),
    FAIL_A_REPLY(1, (actor, dice) -> actor.failLater(dice.oneIn(3))),
    PACED_STREAM(3, (actor, dice) -> actor.pace(dice.between(2, 12), dice.size(actor.large() / 4))),
    STREAM(2, (actor, dice) -> actor.stream(actor.large())),
    REPLY_AND_CLOSE(1, (actor, dice) -> {
        actor.write(actor.anySize());
        actor.close();
    }),
    WRITE_TOO_LATE(1, (actor, dice) -> {
        actor.writeSharedAndReuse(actor.large());
        actor.close();
        actor.write(1);
        actor.whenSent();
    }),
    WHEN_SENT(3, (actor, dice) -> actor.whenSent()),
    PAUSE(2, (actor, dice) -> actor.pauseFor(dice.millis(1, 3000))),
    RESUME(1, (actor, dice) -> actor.resume()),
    PAUSE_AND_RESUME(2, (actor, dice) -> {
        actor.pause();
        actor.resume();
    }),
    HALF_CLOSE(1, (actor, dice) -> actor.shutdownOutput()),
    CLOSE(1, (actor, dice) -> actor.close()),
    ABORT(1, (actor, dice) -> actor.abort()),
    THROW(1, (actor, dice) -> actor.throwFromCallback()),
    HOLD_THE_LOOP(1, (actor, dice) -> actor.holdTheLoop(dice.millis(1, 2000))),
    ACT_ON_ANOTHER(1, (actor, dice) -> actor.actOnAnother());

    /** How often it is drawn, against the others that a handler uses. */
    final int weight;

    @SuppressWarnings("ImmutableEnumChecker") // The lambdas capture nothing.
    private final BiConsumer<Actor, Dice> effect;

    Operation(int weight, BiConsumer<Actor, Dice> effect) {
        this.weight = weight;
        this.effect = effect;
    }

    /** Whether it may be done to a connection whose output comes from a pipe. */
    boolean suitsAPipe() {
        return compareTo(PAUSE) >= 0 && this != HALF_CLOSE;
    }

    void perform(Actor actor, Dice dice) {
        effect.accept(actor, dice);
    }
}
