package org.ae4j.net.endpoint;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.time.Duration;
import org.ae4j.AeEventLoop;

/**
 * A moment on a loop's clock. The value may overflow, since only its difference from the present is used. Any thread
 * may use it.
 */
record Deadline(AeEventLoop clock, long at) {
    /** The moment that lies this long after the call, however late a busy loop gets round to acting on it. */
    static Deadline after(AeEventLoop clock, String what, Duration time) {
        if (time.isNegative()) {
            throw new IllegalArgumentException(what + " is negative: " + time);
        }
        // The cap is over a century, and leaves room for a caller to add to the time without an overflow.
        return new Deadline(clock, clock.nanoTime() + Math.min(NANOSECONDS.convert(time), Long.MAX_VALUE / 2));
    }

    /** The time until the deadline, which is negative once it has passed. */
    Duration timeLeft() {
        return Duration.ofNanos(at - clock.nanoTime());
    }
}
