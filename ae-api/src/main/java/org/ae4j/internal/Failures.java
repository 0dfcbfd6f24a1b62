package org.ae4j.internal;

import java.lang.reflect.UndeclaredThrowableException;
import org.jspecify.annotations.Nullable;

/** Runs steps that must all happen, and afterwards throws what they threw. */
final class Failures {
    private @Nullable Throwable first;

    /** Runs the step, and keeps what it throws. */
    Failures attempt(Runnable step) {
        try {
            step.run();
        } catch (Throwable e) {
            add(e);
        }
        return this;
    }

    /** Throws the first error, or else the first exception, with the others suppressed. */
    void rethrow() {
        if (first instanceof Error error) {
            throw error;
        }
        if (first != null) {
            throw first instanceof RuntimeException unchecked ? unchecked : new UndeclaredThrowableException(first);
        }
    }

    Failures add(Throwable thrown) {
        if (first == null || first == thrown) {
            first = thrown;
        } else if (thrown instanceof Error && !(first instanceof Error)) {
            thrown.addSuppressed(first);
            first = thrown;
        } else {
            first.addSuppressed(thrown);
        }
        return this;
    }
}
