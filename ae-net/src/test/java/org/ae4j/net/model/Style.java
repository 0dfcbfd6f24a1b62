package org.ae4j.net.model;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Predicate;

/**
 * How a handler behaves. Each uses only some of the operations, since one that used all would seldom live long.
 *
 * @param request the size of one request
 * @param reply how many bytes it writes for each that it takes
 * @param obeysWritable it takes no input while the connection is not writable
 */
record Style(
        Appetite appetite, int request, int reply, boolean obeysWritable, Ending ending, List<Operation> operations) {
    enum Appetite {
        EVERYTHING,
        ONE_REQUEST,
        WHOLE_REQUESTS,
        ANY_PART
    }

    /** What it does in {@code onEnd} and {@code onShutdown}. Only one that stays open overrides {@code onIdle}. */
    enum Ending {
        BY_DEFAULT,
        CLOSES,
        STAYS_OPEN
    }

    static Style draw(Dice dice, Habits peer, Predicate<Operation> suitable) {
        List<Operation> operations = new ArrayList<>();
        for (Operation operation : Operation.values()) {
            if (dice.oneIn(3) && suitable.test(operation)) {
                operations.addAll(Collections.nCopies(operation.weight, operation));
            }
        }
        return new Style(
                dice.pick(Appetite.values()),
                1 + peer.request() / dice.size(50),
                dice.pick(List.of(0, 0, 1, 1, 2)),
                dice.oneIn(2),
                dice.pick(List.of(
                        Ending.BY_DEFAULT, Ending.BY_DEFAULT, Ending.CLOSES, Ending.STAYS_OPEN, Ending.STAYS_OPEN)),
                operations);
    }

    int bite(int available, Dice dice) {
        return switch (appetite) {
            case EVERYTHING -> available;
            case ONE_REQUEST -> available < request ? 0 : request;
            case WHOLE_REQUESTS -> available - available % request;
            case ANY_PART -> dice.between(0, available);
        };
    }
}
