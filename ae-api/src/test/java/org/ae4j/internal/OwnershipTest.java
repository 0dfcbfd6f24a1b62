package org.ae4j.internal;

import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.Test;

class OwnershipTest {
    /** A real overflow loses a leave only while the JVM has yet to link the way out, so it makes no steady test. */
    @Test
    void innerPassesThatOverflowedTheStackAndNeverLeftDoNotKeepTheLoop() {
        Ownership ownership = new Ownership(new Gate());
        int outermost = ownership.enter();
        int middle = ownership.enter();
        ownership.enter();

        ownership.leave(middle);
        assertTrue(ownership.isMine());
        assertFalse(ownership.isNested());

        ownership.enter();
        ownership.leave(outermost);
        assertFalse(ownership.isMine());
    }
}
