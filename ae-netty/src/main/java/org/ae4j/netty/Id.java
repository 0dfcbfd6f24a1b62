package org.ae4j.netty;

import io.netty.channel.ChannelId;
import io.netty.channel.DefaultChannelId;
import java.util.concurrent.atomic.AtomicLong;

/** A channel's id. Netty's own has a random hash, which would order a {@code ChannelGroup} anew in each run of a seed. */
final class Id implements ChannelId {
    private static final long serialVersionUID = 1;
    private static final AtomicLong SERIALS = new AtomicLong();

    /** Netty looks at the network interfaces to make it, so that waits until somebody asks. */
    private static final class ThisJvm {
        static final String NAME = DefaultChannelId.newInstance().asLongText();
    }

    private final long serial = SERIALS.incrementAndGet();
    private int hash;

    /** Sets the hash, unless somebody has seen it already. */
    synchronized void proposeHash(int value) {
        hash = hash == 0 ? value : hash;
    }

    @Override
    public int hashCode() {
        if (hash == 0) {
            proposeHash((int) serial | Integer.MIN_VALUE);
        }
        return hash;
    }

    @Override
    public boolean equals(Object other) {
        return other instanceof Id id && id.serial == serial;
    }

    @Override
    public int compareTo(ChannelId other) {
        return other instanceof Id id
                ? Long.compare(serial, id.serial)
                : asLongText().compareTo(other.asLongText());
    }

    @Override
    public String asShortText() {
        return String.format("%08x", hashCode() & Integer.MAX_VALUE);
    }

    @Override
    public String asLongText() {
        return ThisJvm.NAME + "-" + serial;
    }

    @Override
    public String toString() {
        return asShortText();
    }
}
