package org.ae4j.net.model;

import java.util.List;

/**
 * What the connections hold between them stays within the total limit (C15). From outside, only bytes of input and
 * output can be counted. {@link HeapScenario} weighs the rest.
 */
final class Rule3MemoryIsCounted {
    private static final int FOR_EACH_CONNECTION = 2 << 10;
    /** The loop's own buffer holds one pass's output, so a loop at rest has no claim to this. */
    private static final int FOR_THE_LOOP = 512 << 10;
    /** The total counts whole buffers, which may be this many times the size of what is in them. */
    private static final int SLACK = 4;

    private final World world;
    private long mostHeld;

    Rule3MemoryIsCounted(World world) {
        this.world = world;
    }

    /** Notes how much input and output the connections may hold between them. */
    void weigh() {
        if (world.settings.hasTightTotal()) {
            long held = 0;
            for (Conversation talk : world.conversations) {
                held += talk.isLive() ? talk.backlog.mostInMemory() + talk.wire.read - talk.taken : 0;
            }
            mostHeld = Math.max(mostHeld, held);
        }
    }

    /** Whether the total limit may have had reason to close a connection. */
    boolean mayHaveRunOut() {
        return mostHeld > world.settings.maxTotal() / SLACK;
    }

    void afterStep(boolean rests) {
        if (!world.settings.hasTightTotal()) {
            return;
        }
        List<Conversation> open =
                world.conversations.stream().filter(Conversation::isOpen).toList();
        long held = open.stream().mapToLong(Rule3MemoryIsCounted::leastHeld).sum();
        long fixed = (long) FOR_EACH_CONNECTION * open.size() + (rests ? 0 : FOR_THE_LOOP);
        world.journal.check(
                held <= world.settings.maxTotal() + fixed,
                "rule 3 (C15)",
                "the loop",
                "%d connections hold %d",
                open.size(),
                held);
    }

    private static long leastHeld(Conversation talk) {
        if (talk.isProxy()) {
            return talk.connection.unsentBytes();
        }
        boolean dropsInput = talk.closesByDefault() || talk.mayBeCutOff();
        return talk.backlog.leastInMemory() + (dropsInput ? 0 : talk.wire.read - talk.taken);
    }
}
