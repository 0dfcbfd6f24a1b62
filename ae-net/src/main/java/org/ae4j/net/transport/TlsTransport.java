package org.ae4j.net.transport;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketOption;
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
    /** What TLS needs of the one who uses it. */
    public interface User extends Events {
        /** Reserves memory for the handshake. If it returns false, the user calls {@link #resume} when it is worth asking again. */
        boolean mayBeginHandshake() throws IOException;

        /** The handshake is over. After a failure the alert and the end have been sent, and only the close is left. */
        void onHandshake(@Nullable IOException failure);

        /** How much may be encrypted at a time. What the kernel does not take has to be kept. */
        int step();

        /** How much output is not yet with the kernel. */
        long unsentBytes();

        /** Whether more output will follow once that has left. */
        boolean expectsOutput();

        /** Whether it has stopped taking input, perhaps to work on a reply. */
        boolean isPaused();
    }

    private enum State {
        /** Output from before TLS has yet to leave. */
        CLEAR,
        HANDSHAKING,
        SECURE,
        /** Our {@code close_notify} has been made. */
        ENDED,
        /** The handshake has failed, or the transport has closed. */
        STOPPED
    }

    private final Tls tls;
    private final Transport inner;
    private final SSLEngine engine;
    private final TlsTasks tasks;
    private final TlsReader reader;
    private final TlsWriter writer;
    private final User user;
    private final long timeoutNanos;
    private State state = State.CLEAR;
    private long clearBytes;

    private long timer = -1;
    /** The end of the handshake's time. It is extended by the time that steps wait for their turn, which is our delay. */
    private long deadline;

    private boolean awaitsTurn;
    private boolean wantsInput;
    private boolean wantsOutput;

    TlsTransport(
            Tls tls,
            Transport inner,
            SSLEngine engine,
            TlsTasks tasks,
            TlsReader reader,
            TlsWriter writer,
            User user,
            long timeoutNanos) {
        this.tls = tls;
        this.inner = inner;
        this.engine = engine;
        this.tasks = tasks;
        this.reader = reader;
        this.writer = writer;
        this.user = user;
        this.timeoutNanos = timeoutNanos;
        this.clearBytes = user.unsentBytes();
    }

    /** Takes records that were read before TLS began. */
    public void unread(ByteBuffer records) {
        if (state != State.STOPPED && records.hasRemaining()) {
            reader.unread(records);
            resume();
        }
    }

    /** Goes on with the handshake, if there is one, after the steps of other handshakes that wait. */
    public void resume() {
        if (state == State.HANDSHAKING && !awaitsTurn) {
            awaitsTurn = true;
            long since = loop().nanoTime();
            tls.awaitTurn(() -> step(since));
        }
    }

    /** Empty until the handshake is complete. */
    public Optional<SSLSession> session() {
        return reader.isEstablished() ? Optional.of(engine.getSession()) : Optional.empty();
    }

    /** Empty until the handshake is complete, and if ALPN agreed on none. */
    public Optional<String> applicationProtocol() {
        return session().map(any -> engine.getApplicationProtocol()).filter(name -> !name.isEmpty());
    }

    // What the connection calls.

    /** The events go to the user, who was named earlier. */
    @Override
    public void start(Events same) {
        inner.start(this);
        startIfDue();
        watch();
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        try {
            return isHandshaking() ? 0 : reader.read(into, outputWaits());
        } catch (SSLException e) {
            // A stream that was merely cut short has no fault for an alert to name.
            if (engine.isInboundDone() || !reader.isDry()) {
                trySend(writer::sendAlert);
            }
            throw e;
        } finally {
            watch();
        }
    }

    @Override
    public int discardInput() throws IOException {
        if (isHandshaking()) {
            return 0;
        }
        try {
            reader.discard();
            return inner.discardInput();
        } catch (IOException e) {
            excuse(e);
            return -1;
        }
    }

    @Override
    public boolean hasInput() {
        return !isHandshaking() && reader.hasInput(outputWaits());
    }

    @Override
    public boolean hasHungUp() {
        return reader.hasHungUp();
    }

    @Override
    public boolean isHandshaking() {
        return state == State.CLEAR || state == State.HANDSHAKING;
    }

    @Override
    public long held() {
        return reader.held() + writer.unsent();
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int start = from.position();
        if (state == State.SECURE) {
            writer.write(from, user.step());
        } else if (clearBytes > 0) {
            int count = inner.write(from.slice(start, (int) Math.min(clearBytes, from.remaining())));
            from.position(start + count);
            clearBytes -= count;
            startIfDue();
        }
        watch();
        return from.position() - start;
    }

    @Override
    public boolean flush() throws IOException {
        return state != State.HANDSHAKING && writer.flush();
    }

    @Override
    public int unflushed() {
        return writer.unflushed();
    }

    @Override
    public boolean endOutput() throws IOException {
        if (isHandshaking()) {
            return false;
        }
        // Only the failure of close_notify is excused, and not that of an earlier write.
        IOException earlier = writer.failure();
        if (state == State.SECURE && earlier != null) {
            throw earlier;
        }
        try {
            if (state == State.SECURE) {
                // Many peers answer close_notify with a reset, after which the kernel says no more about the data.
                confirm();
                state = State.ENDED;
                writer.sendCloseNotify();
            }
            return writer.flush() && inner.endOutput();
        } catch (IOException e) {
            excuse(e);
            return true;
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
    public boolean peerTookOutput(boolean lastChance) throws IOException {
        // The handshake has a time-out of its own.
        boolean moved = state == State.HANDSHAKING || writer.hasMoved();
        return (unconfirmed() > 0 && inner.peerTookOutput(lastChance)) || moved;
    }

    @Override
    public void confirm() throws IOException {
        if (unconfirmed() > 0) {
            inner.confirm();
        }
    }

    /** It counts up to the last byte of data, whether clear or encrypted. TLS's own messages after that are no loss. */
    @Override
    public long unconfirmed() {
        return Math.max(0, inner.unconfirmed() + writer.unsent() - writer.sinceData());
    }

    @Override
    public void close() {
        if (state == State.SECURE) {
            trySend(writer::sendCloseNotify);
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
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return inner.getOption(option);
    }

    @Override
    public <T> void setOption(SocketOption<T> option, T value) throws IOException {
        inner.setOption(option, value);
    }

    @Override
    public String toString() {
        return inner + " over TLS";
    }

    @Override
    public int id() {
        return inner.id();
    }

    // What the inner transport calls.

    @Override
    public void onReadable() {
        if (!isHandshaking()) {
            user.onReadable();
        } else if (state == State.HANDSHAKING && !awaitsTurn) {
            resume();
        } else {
            inner.watchInput(false);
        }
    }

    @Override
    public void onWritable() {
        try {
            // If the connection is waiting to write, its own write sends the records, and learns how that went.
            if (wantsOutput && state != State.HANDSHAKING) {
                user.onWritable();
            } else {
                writer.flush();
                watch();
            }
        } catch (IOException e) {
            writer.fail(e);
            watch();
            onReadable();
        }
    }

    // The handshake.

    /** A server waits for the client's first bytes, so that a silent client takes no memory. */
    private void startIfDue() {
        if (state == State.CLEAR && clearBytes == 0) {
            state = State.HANDSHAKING;
            deadline = loop().nanoTime() + timeoutNanos;
            timer = loop().after(Duration.ofNanos(timeoutNanos), this::resume);
            if (engine.getUseClientMode() || reader.held() > 0) {
                resume();
            }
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
            // One step cannot make a whole handshake, so a first step that is late is not worth its time.
            boolean admitted = reader.hasBegun() || (waitingSince - deadline < 0 && user.mayBeginHandshake());
            if (state != State.HANDSHAKING) {
                return;
            }
            if (!admitted || !reader.handshake()) {
                waitForMore(waitingSince, admitted);
                tasks.send(this::resume);
                return;
            }
            state = State.SECURE;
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
        user.onHandshake(null);
    }

    private void waitForMore(long waitingSince, boolean admitted) throws SocketTimeoutException {
        if (waitingSince - deadline >= 0) {
            throw new SocketTimeoutException("the TLS handshake " + (admitted ? "took" : "had not begun after")
                    + " more than " + NANOSECONDS.toMillis(timeoutNanos) + " ms");
        }
        long now = loop().nanoTime();
        deadline += now - waitingSince;
        timer = loop().after(Duration.ofNanos(deadline - now), this::resume);
        watch();
        inner.watchInput(admitted && reader.needsSocket());
    }

    private void refuse(IOException why) {
        trySend(tasks.isRunning() ? writer::sendClearAlert : writer::sendHandshakeAlert);
        stop();
        try {
            inner.endOutput();
        } catch (IOException e) {
            // The peer has gone, and the handshake's failure says more.
        }
        user.onHandshake(why);
    }

    private interface LastWords {
        void send() throws IOException;
    }

    private static void trySend(LastWords words) {
        try {
            words.send();
        } catch (IOException | RuntimeException e) {
            // The peer has gone, and the connection is closing in any case.
        }
    }

    /** Many peers close without waiting for our {@code close_notify}, and reset it. That is a failure only if data is lost. */
    private void excuse(IOException failure) throws IOException {
        if (unconfirmed() > 0) {
            throw failure;
        }
        writer.drop();
    }

    /**
     * Whether a possible {@code close_notify} must be held back for our output. In TLS 1.3 the record may as well be a short
     * message, so it does not wait for output that is merely expected. Other providers' do not wait for a pause either,
     * so that a paused handler hears of the hang-up.
     */
    private boolean outputWaits() {
        return user.unsentBytes() > 0
                || (!reader.isTls13() && user.expectsOutput())
                || (user.isPaused() && (!reader.isTls13() || Tls.isTheJdks(engine)));
    }

    private void watch() {
        boolean handshaking = state == State.HANDSHAKING;
        inner.watchInput((handshaking || (state != State.CLEAR && wantsInput)) && reader.needsSocket());
        inner.watchOutput((wantsOutput && !handshaking) || (writer.unsent() > 0 && writer.unflushed() == 0));
    }

    private void stop() {
        state = State.STOPPED;
        loop().deleteTimeEvent(timer);
        tasks.stop();
        reader.discard();
        writer.drop();
    }

    private AeEventLoop loop() {
        return tls.loop();
    }
}
