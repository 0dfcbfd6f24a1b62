package org.ae4j.netty;

import io.netty.buffer.AbstractByteBufAllocator;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.CompositeByteBuf;
import io.netty.buffer.UnpooledByteBufAllocator;
import io.netty.util.ReferenceCounted;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** What a loop needs in the simulator: a failed assertion must end the test, and a crash must free the host's buffers. */
final class Simulated {
    private static final Set<Simulated> ALL = Collections.newSetFromMap(new WeakHashMap<>());
    /** What a listener, an initializer or an HTTP/2 stream's pipeline throws can be seen only in Netty's log. */
    private static final Logger NETTY_LOG = Logger.getLogger("io.netty");

    static {
        NETTY_LOG.addHandler(new Handler() {
            @Override
            public void publish(LogRecord record) {
                synchronized (ALL) {
                    ALL.stream()
                            .filter(each -> each.loop.inEventLoop())
                            .findAny()
                            .or(() -> ALL.stream()
                                    .filter(Simulated::isBetweenPasses)
                                    .findAny())
                            .ifPresent(each -> each.onCaught(record.getThrown()));
                }
            }

            @Override
            public void flush() {}

            @Override
            public void close() {}
        });
    }

    private final AeEventLoop loop;
    private final Thread driver = Thread.currentThread();
    private final List<ReferenceCounted> held = new ArrayList<>();
    private final Set<Outbound> outbounds = new LinkedHashSet<>();
    private int heldAfterSweep;
    private int serials;
    private @Nullable AssertionError failure;
    private boolean ended;

    Simulated(AeEventLoop loop) {
        this.loop = loop;
    }

    void attach() {
        synchronized (ALL) {
            ALL.add(this);
        }
        loop.onClose(() -> ended = true);
        // A crash runs no close action.
        loop.onRelease(() -> {
            if (!ended) {
                crash();
            }
        });
    }

    /** A set-up and a test share the loop's thread. Counting them as the loop makes a blocking wait fail, and not hang. */
    boolean isBetweenPasses() {
        try {
            if (driver != Thread.currentThread() || ended) {
                return false;
            }
            loop.checkThread();
            return true;
        } catch (IllegalStateException anotherThreadRunsIt) {
            return false;
        }
    }

    /** A number that is the same in every run of a seed. */
    int nextSerial() {
        return ++serials;
    }

    Runnable watch(Runnable task) {
        return () -> {
            try {
                task.run();
            } catch (RuntimeException | Error e) {
                onCaught(e);
                throw e;
            }
        };
    }

    /** If an assertion is behind it, throws that from a task, where Netty cannot catch it again. */
    void onCaught(@Nullable Throwable thrown) {
        for (int depth = 0; thrown != null && failure == null && depth < 100; depth++, thrown = thrown.getCause()) {
            if (thrown instanceof AssertionError assertion) {
                failure = assertion;
                loop.onClose(this::throwFailure);
                loop.beforeNextSleep(this::throwFailure);
            }
        }
    }

    private void throwFailure() {
        AssertionError due = failure;
        failure = null;
        if (due != null) {
            throw due;
        }
    }

    /** A pool could give a buffer to another host while this one still lists it, so nothing is pooled here. */
    ByteBufAllocator allocator(ByteBufAllocator wanted) {
        ByteBufAllocator source =
                wanted instanceof UnpooledByteBufAllocator ? wanted : UnpooledByteBufAllocator.DEFAULT;
        return new AbstractByteBufAllocator() {
            @Override
            protected ByteBuf newHeapBuffer(int capacity, int most) {
                return hold(source.heapBuffer(capacity, most));
            }

            @Override
            protected ByteBuf newDirectBuffer(int capacity, int most) {
                return hold(source.directBuffer(capacity, most));
            }

            @Override
            public CompositeByteBuf compositeHeapBuffer(int parts) {
                return new CompositeByteBuf(this, false, parts);
            }

            @Override
            public CompositeByteBuf compositeDirectBuffer(int parts) {
                return new CompositeByteBuf(this, true, parts);
            }

            @Override
            public boolean isDirectBufferPooled() {
                return false;
            }
        };
    }

    /** The queues of open channels. They may hold messages that come from no allocator of ours. */
    Set<Outbound> outbounds() {
        return outbounds;
    }

    private synchronized ByteBuf hold(ByteBuf buffer) {
        if (held.size() > 2 * heldAfterSweep) {
            held.removeIf(each -> each.refCnt() == 0);
            heldAfterSweep = held.size();
        }
        held.add(buffer);
        return buffer;
    }

    /** Handlers keep buffers too, and none of their code may run. So all that the host has allocated is freed by force. */
    private synchronized void crash() {
        ended = true;
        outbounds.forEach(Outbound::releaseAfterCrash);
        held.stream().filter(each -> each.refCnt() > 0).forEach(each -> each.release(each.refCnt()));
        held.clear();
        throwFailure();
    }
}
