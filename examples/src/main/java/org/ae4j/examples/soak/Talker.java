package org.ae4j.examples.soak;

import static java.util.Objects.requireNonNull;

import java.nio.ByteBuffer;
import java.time.Duration;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.jspecify.annotations.Nullable;

/**
 * One client of the echo server. Each byte is computed from a seed and its position, so the echo is checked without
 * keeping a copy.
 */
final class Talker implements AeHandler {
    /** What a talker tells its owner. */
    interface Listener {
        void opened();

        void checked(int bytes);

        void closed(int slot);
    }

    private static final long MIXER = 0x9E3779B97F4A7C15L;

    private final int slot;
    private final long seed;
    private final Faults faults;
    private final Listener listener;
    private @Nullable AeConnection connection;
    private long sent;
    private long received;
    private long waitingSince;
    private boolean leaving;
    private boolean cutShort;
    private boolean closed;

    Talker(int slot, long seed, Faults faults, Listener listener) {
        this.slot = slot;
        this.seed = seed;
        this.faults = faults;
        this.listener = listener;
    }

    /** Whether it is connected and has had its whole echo. It reports a fault if the echo is overdue. */
    boolean isIdle() {
        boolean waiting = leaving || received < sent;
        if (waiting && faults.isOverdue(waitingSince)) {
            faults.add("a connection stalled, with " + received + " of " + sent + " bytes echoed");
        }
        return connection != null && !waiting;
    }

    /** Overwrites the buffer up to its limit, and sends that. */
    void send(ByteBuffer message) {
        for (int i = 0; i < message.limit(); i++) {
            message.put(i, byteAt(sent++));
        }
        waitingSince = System.nanoTime();
        connection().write(message);
    }

    /** Lets the echo pile up, so that the server meets back-pressure. */
    void lookAway(Duration time) {
        connection().pauseReading();
        connection().loop().after(time, connection()::resumeReading);
    }

    /** Ends the output. The whole echo must still come back, and then the end of the stream. */
    void halfClose() {
        leaving = true;
        waitingSince = System.nanoTime();
        connection().shutdownOutput();
    }

    void leaveWithoutReading(boolean reset) {
        leaving = true;
        cutShort = true;
        if (reset) {
            connection().abort();
        } else {
            connection().close();
        }
    }

    @Override
    public void onOpen(AeConnection c) {
        connection = c;
        listener.opened();
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) {
        listener.checked(in.remaining());
        for (; in.hasRemaining(); received++) {
            if (in.get() != byteAt(received) || received >= sent) {
                faults.add("byte " + received + " of a connection came back wrong");
            }
        }
    }

    @Override
    public void onClose(AeConnection c, @Nullable Throwable cause) {
        if (closed || cause != null || !leaving || (received != sent && !cutShort)) {
            faults.add("a connection closed wrongly, with " + received + " of " + sent + " bytes echoed", cause);
        }
        closed = true;
        listener.closed(slot);
    }

    private AeConnection connection() {
        return requireNonNull(connection);
    }

    private byte byteAt(long place) {
        long bits = (seed + place) * MIXER;
        return (byte) (((bits ^ (bits >>> 32)) * MIXER) >>> 56);
    }
}
