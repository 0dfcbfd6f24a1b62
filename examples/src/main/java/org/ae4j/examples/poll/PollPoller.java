package org.ae4j.examples.poll;

import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.ae4j.AeIo;
import org.ae4j.posix.Abi;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeBuffer;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.Scratch;
import org.ae4j.posix.SplicePipe;
import org.ae4j.posix.WakeupPipe;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/**
 * Keeps a mask for each descriptor, and builds the list anew for each call, since the kernel goes through all of it
 * anyway.
 */
final class PollPoller implements AePoller {
    // struct pollfd { int fd; short events; short revents; }
    private static final int POLLFD_SIZE = 8, EVENTS = 4, REVENTS = 6;
    private static final int POLLNVAL = 0x20;
    private static final Scratch POLLFDS = new Scratch();

    private final LibPoll c;
    private final PosixIo io;
    private final SplicePipe splicePipe;
    private final WakeupPipe wakeups;
    private byte[] masks = new byte[0];

    PollPoller(LibPoll c, PosixIo io) throws IOException {
        this.c = c;
        this.io = io;
        splicePipe = io.useSplicePipe();
        wakeups = io.openWakeupPipe();
        watch(wakeups.fd(), READABLE);
    }

    @Override
    public void update(int fd, int oldMask, int newMask) throws IOException {
        boolean adding = (newMask & ~oldMask) != 0;
        if (adding && (wakeups.owns(fd) || !io.isOpen(fd))) {
            throw Errno.exception("poll", Abi.EBADF);
        }
        watch(fd, newMask);
    }

    @Override
    public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
        NativeBuffer pollfds = POLLFDS.atLeast(masks.length * POLLFD_SIZE);
        ByteBuffer bytes = pollfds.bytes();
        int count = listWatched(bytes);
        if (c.poll(pollfds.address(), count, toMillis(timeoutNanos)) < 0) {
            int errno = Errno.last();
            if (errno == Abi.EINTR || errno == Abi.EAGAIN) {
                return; // The loop works out how long is left, and polls again.
            }
            throw Errno.exception("poll", errno);
        }
        for (int at = 0; at < count * POLLFD_SIZE; at += POLLFD_SIZE) {
            int fd = bytes.getInt(at);
            int events = bytes.getShort(at + REVENTS);
            if ((events & POLLNVAL) != 0) {
                watch(fd, NONE); // Closed behind the loop's back. Left in the list, it would end every wait.
            } else if (events != 0 && fd == wakeups.fd()) {
                wakeups.drain();
            } else if (events != 0) {
                fired.add(fd, PosixIo.fromPollEvents(events));
            }
        }
    }

    @Override
    public void wakeup() {
        wakeups.signal();
    }

    @Override
    public AeIo io() {
        return io;
    }

    @Override
    public void close() {
        splicePipe.close();
        wakeups.close();
    }

    private void watch(int fd, int mask) {
        if (fd >= masks.length) {
            masks = Arrays.copyOf(masks, 2 * fd + 1);
        }
        masks[fd] = (byte) mask;
    }

    private int listWatched(ByteBuffer pollfds) {
        int count = 0;
        for (int fd = 0; fd < masks.length; fd++) {
            if (masks[fd] != NONE) {
                int at = count++ * POLLFD_SIZE;
                pollfds.putInt(at, fd).putShort(at + EVENTS, (short) PosixIo.toPollEvents(masks[fd]));
            }
        }
        return count;
    }

    /** Rounds up: a wait cut to zero would make the loop spin towards its deadline. */
    private static int toMillis(long nanos) {
        return nanos <= 0 ? Long.signum(nanos) : (int) Math.min((nanos - 1) / 1_000_000 + 1, Integer.MAX_VALUE);
    }
}
