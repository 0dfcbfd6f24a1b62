package org.ae4j.epoll;

import java.io.IOException;
import org.ae4j.epoll.internal.LibEpoll;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.Scratch;

/**
 * A timerfd that ends waits. It is precise where {@code epoll_wait}'s own time-out is late by up to a millisecond, and
 * it stays set from one wait to the next, so a busy loop makes one call for each deadline, not for each pass.
 */
final class Alarm {
    private static final int CLOCK_MONOTONIC = 1;
    private static final long SECOND = 1_000_000_000;
    /** One deadline, computed anew in each pass, varies a little. A timer that is late by no more than this is kept. */
    private static final long JITTER_NANOS = 2_000;

    private static final Scratch ITIMERSPEC = new Scratch();

    private final LibEpoll c;
    private final int fd;
    private boolean set;
    private long ringsAt;

    Alarm(LibEpoll c, int flags) throws IOException {
        this.c = c;
        this.fd = Errno.check("timerfd_create", c.timerfd_create(CLOCK_MONOTONIC, flags));
    }

    int fd() {
        return fd;
    }

    /** Makes the alarm ring within {@code nanos}, which is positive. It rings sooner if it is already set for sooner. */
    void ringWithin(long now, long nanos) throws IOException {
        // A timer whose time has passed is set again, since a poll that threw may have consumed its event.
        long left = ringsAt - now;
        if (set && left > 0 && left <= nanos + JITTER_NANOS) {
            return;
        }
        NativeBuffer spec = ITIMERSPEC.atLeast(32);
        spec.bytes().putLong(16, nanos / SECOND).putLong(24, nanos % SECOND);
        Errno.check("timerfd_settime", c.timerfd_settime(fd, 0, spec.address(), 0));
        set = true;
        ringsAt = now + nanos;
    }

    void rang() {
        set = false;
    }
}
