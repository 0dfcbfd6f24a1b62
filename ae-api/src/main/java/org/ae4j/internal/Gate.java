package org.ae4j.internal;

import java.util.function.Consumer;
import org.ae4j.spi.AeDrivenLoop.Use;
import org.jspecify.annotations.Nullable;

/** Shows each use of the loop to a backend that has asked for that. Any thread may pass. */
final class Gate {
    private @Nullable Consumer<Use> keeper;

    void set(Consumer<Use> keeper) {
        this.keeper = keeper;
    }

    void pass(Use use) {
        if (keeper != null) {
            keeper.accept(use);
        }
    }
}
