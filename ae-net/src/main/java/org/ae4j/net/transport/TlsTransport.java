package org.ae4j.net.transport;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import javax.net.ssl.SSLSession;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** TLS on another transport. It carries out the handshake by itself, and until that is over it would always block. */
public final class TlsTransport implements Transport, Transport.Events {
    private enum State {
        /** Output from before TLS has yet to leave, or {@link #begin} has yet to be called. */
        CLEAR,
        HANDSHAKING,
        SECURE,
        /** Our {@code close_notify} has been made. */
        ENDED,
        /** The handshake has failed, and the inner transport lingers so that the peer gets the alert. */
        REFUSED,
        CLOSED
    }

    /** The most that may have been read before TLS began. A peer has to wait for our answer long before that. */
    public static final int MOST_UNREAD = TlsBuffers.BATCH;

    private static final long ALERT_NANOS = SECONDS.toNanos(1);

    private final Tls tls;
    private final Transport inner;
    private final SSLEngine engine;
    private final TlsReader reader;
    private final TlsWriter writer;
    private final long timeoutNanos;
    private @Nullable Events events;
    private State state = State.CLEAR;
    private long clearBytes;
    private boolean begun;
    private boolean established;

    private long timer = -1;
    /** The end of the handshake's time. It is extended by the time that steps wait for their turn, which is our delay. */
    private long deadline;

    private boolean awaitsTurn;

    // What the user of this transport has asked for.
    private boolean wantsInput;
    private boolean wantsOutput;
    private boolean discardsInput;

    /**
     * No data is undelivered, so nothing that happens to TLS's own messages is a loss. Many peers close without waiting for
     * our {@code close_notify}, and reset it.
     */
    private boolean dataDelivered = true;
    /** The peer has reset the connection, and no data was lost. No acknowledgement will come, so none is waited for. */
    private boolean peerGone;

    TlsTransport(
            Tls tls,
            Transport inner,
            SSLEngine engine,
            TlsReader reader,
            TlsWriter writer,
            long timeoutNanos,
            long clearBytes) {
        this.tls = tls;
        this.inner = inner;
        this.engine = engine;
        this.reader = reader;
        this.writer = writer;
        this.timeoutNanos = timeoutNanos;
        this.clearBytes = clearBytes;
    }

    /** Lets the handshake start, on these bytes that the inner transport has given already. */
    public void begin(ByteBuffer unread) {
        if (state == State.CLOSED) {
            return;
        }
        reader.unread(unread);
        begun = true;
        startIfDue();
    }

    /** Empty until the handshake is complete. */
    public Optional<SSLSession> session() {
        return established ? Optional.of(engine.getSession()) : Optional.empty();
    }

    /** Empty until the handshake is complete, and if ALPN agreed on none. */
    public Optional<String> applicationProtocol() {
        return Optional.ofNullable(established ? engine.getApplicationProtocol() : null)
                .filter(name -> !name.isEmpty());
    }

    // What the connection calls.

    @Override
    public void start(Events events) {
        this.events = events;
        inner.start(this);
        watch();
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        if (!established) {
            return 0;
        }
        try {
            return reader.read(into, outputWaits());
        } catch (SSLException e) {
            // An engine that has failed has an alert to send. One that has not would send a clean end.
            if (engine.isInboundDone()) {
                trySendLastAlert();
            }
            throw e;
        } finally {
            watch();
        }
    }

    @Override
    public boolean hasInput() {
        return established && reader.hasInput(outputWaits());
    }

    @Override
    public long held() {
        return reader.held() + writer.unsent();
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int start = from.position();
        if (state == State.SECURE) {
            dataDelivered = false;
            writer.write(from);
            watch();
        } else if (clearBytes > 0) {
            dataDelivered = false;
            int count = inner.write(from.slice(start, (int) Math.min(clearBytes, from.remaining())));
            from.position(start + count);
            clearBytes -= count;
            startIfDue();
        }
        return from.position() - start;
    }

    @Override
    public boolean isPlain() {
        return false;
    }

    @Override
    public long write(ByteBuffer[] parts) {
        throw new UnsupportedOperationException("TLS takes one buffer at a time");
    }

    @Override
    public long sendFile(ByteBuffer head, int file, long position, long count) {
        throw new UnsupportedOperationException("TLS has to read a file to encrypt it");
    }

    @Override
    public boolean endOutput() throws IOException {
        if (!established) {
            return false;
        }
        try {
            if (state == State.SECURE) {
                dataDelivered = isDelivered();
                state = State.ENDED;
                writer.sendLastAlert();
            }
            return writer.flush() && inner.endOutput();
        } catch (IOException e) {
            return excuse(e);
        }
    }

    @Override
    public void watchInput(boolean on) {
        wantsInput = on;
        watch();
    }

    @Override
    public void watchOutput(boolean on) {
        wantsOutput = on;
        watch();
    }

    @Override
    public boolean peerTookOutput() throws IOException {
        // The handshake has a time-out of its own.
        if (state == State.HANDSHAKING) {
            return true;
        }
        boolean tookRecords = writer.hasMoved();
        try {
            return inner.peerTookOutput() || tookRecords;
        } catch (IOException e) {
            if (state == State.ENDED && dataDelivered) {
                peerGone = true;
                return false;
            }
            throw e;
        }
    }

    @Override
    public void discardInput() {
        discardsInput = true;
        if (established) {
            reader.drop();
            inner.discardInput();
        }
    }

    @Override
    public void linger(long timeoutNanos) {
        if (peerGone) {
            reset();
            events().onClosed(null);
        } else {
            discardInput();
            inner.linger(timeoutNanos);
        }
    }

    @Override
    public boolean isDelivered() throws IOException {
        return dataDelivered || (writer.unsent() == 0 && inner.isDelivered());
    }

    @Override
    public boolean confirmDelivery() throws IOException {
        try {
            return (inner.confirmDelivery() && writer.unsent() == 0) || dataDelivered;
        } catch (IOException e) {
            return excuse(e);
        }
    }

    @Override
    public void close() {
        if (state == State.SECURE) {
            trySendLastAlert();
        }
        stop();
        inner.close();
    }

    @Override
    public void reset() {
        stop();
        inner.reset();
    }

    @Override
    public SocketAddress localAddress() throws IOException {
        return inner.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() throws IOException {
        return inner.remoteAddress();
    }

    @Override
    public int id() {
        return inner.id();
    }

    // What the inner transport calls.

    @Override
    public void onReadable() {
        if (established) {
            events().onReadable();
        } else if (state == State.HANDSHAKING && !awaitsTurn) {
            awaitTurn();
        } else {
            inner.watchInput(false);
        }
    }

    @Override
    public void onWritable() {
        try {
            // If the connection is waiting to write, its own write sends the records, and learns how that went.
            if (state == State.CLEAR || (established && wantsOutput)) {
                events().onWritable();
            } else {
                writer.flush();
            }
            watch();
        } catch (IOException e) {
            writer.fail(e);
            reader.failAfterInput(e);
            watch();
            onReadable();
        }
    }

    @Override
    public void onDelivered() {
        if (state != State.REFUSED) {
            events().onDelivered();
        }
    }

    @Override
    public void onClosed(@Nullable IOException cause) {
        stop();
        events().onClosed(dataDelivered ? null : cause);
    }

    // The handshake.

    private void startIfDue() {
        if (state == State.CLEAR && begun && clearBytes == 0) {
            state = State.HANDSHAKING;
            deadline = loop().nanoTime() + timeoutNanos;
            timer = loop().after(Duration.ofNanos(timeoutNanos), this::awaitTurn);
            awaitTurn();
            watch();
        }
    }

    private void awaitTurn() {
        if (!awaitsTurn) {
            awaitsTurn = true;
            long since = loop().nanoTime();
            tls.awaitTurn(() -> step(since));
        }
    }

    /** The timer only asks for a step, so the socket is read once more before the handshake times out. */
    private void step(long waitingSince) {
        awaitsTurn = false;
        if (state != State.HANDSHAKING) {
            return;
        }
        loop().deleteTimeEvent(timer);
        try {
            established = reader.handshake();
            long now = loop().nanoTime();
            boolean late = waitingSince - deadline >= 0;
            deadline += now - waitingSince;
            if (!established && late) {
                throw new SocketTimeoutException(
                        "the TLS handshake took more than " + NANOSECONDS.toMillis(timeoutNanos) + " ms");
            }
            if (established) {
                state = State.SECURE;
                if (discardsInput) {
                    discardInput();
                }
            } else {
                timer = loop().after(Duration.ofNanos(deadline - now), this::awaitTurn);
            }
            watch();
        } catch (IOException e) {
            refuse(e);
            return;
        } catch (RuntimeException | Error e) {
            refuse((IOException) new SSLHandshakeException("the TLS handshake failed: " + e).initCause(e));
            if (e instanceof Error error) {
                throw error;
            }
            return;
        }
        if (established) {
            events().onHandshake(null);
        }
    }

    /** Closing at once, with the peer's next flight unread, would put a reset in place of the alert. */
    private void refuse(IOException why) {
        state = State.REFUSED;
        established = false;
        loop().deleteTimeEvent(timer);
        trySendLastAlert();
        reader.drop();
        writer.drop();
        events().onHandshake(why);
        try {
            inner.discardInput();
            inner.endOutput();
            inner.linger(ALERT_NANOS);
        } catch (IOException | RuntimeException e) {
            reset();
            events().onClosed(why);
        }
    }

    private void trySendLastAlert() {
        try {
            writer.sendLastAlert();
        } catch (IOException | RuntimeException e) {
            // The peer has gone, and the connection is closing in any case.
        }
    }

    /** Returns true if the failure cost no data, and otherwise throws it. */
    private boolean excuse(IOException failure) throws IOException {
        if (!dataDelivered) {
            throw failure;
        }
        peerGone = true;
        writer.drop();
        return true;
    }

    /** Whether a possible {@code close_notify} must be held back for our output. In TLS 1.3 the record may as well be a short
     * message, so it waits only for output that is already written. */
    private boolean outputWaits() {
        return events().hasUnsentOutput() || (!reader.isTls13() && events().expectsOutput());
    }

    private void watch() {
        if (state == State.REFUSED || state == State.CLOSED) {
            return;
        }
        boolean handshaking = state == State.HANDSHAKING;
        inner.watchInput((handshaking || (established && wantsInput)) && reader.needsSocket());
        inner.watchOutput(writer.unsent() > 0 || (wantsOutput && (established || clearBytes > 0)));
    }

    private void stop() {
        state = State.CLOSED;
        loop().deleteTimeEvent(timer);
        reader.drop();
        writer.drop();
    }

    private AeEventLoop loop() {
        return tls.loop();
    }

    private Events events() {
        return requireNonNull(events, "the transport has not been started");
    }
}
