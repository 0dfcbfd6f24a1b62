package org.ae4j.net.stream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import javax.net.ssl.SSLSession;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.AeTls;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.Sink;
import org.ae4j.net.buffer.SourceException;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.transport.TlsTransport;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/**
 * A connection's life, its cause, and the calls of its handler. A call or an event records a fact and {@linkplain #mark
 * marks} the connection. The flush then runs {@link #send}, and {@link #advance(boolean)} does all the rest.
 *
 * <p>Four rules hold, and each is decided in one place: the cause in {@link #loss}, what a default close waits for in
 * {@link #isOwed}, memory in {@link Memory}, and time-outs in {@link #judgeSilence}.
 */
public final class Connection
        implements Connections.Member, Input.Reader, Pipe.End, TlsTransport.User, AeTimeProc {
    /** Who has asked for the close. */
    private enum Closer {
        NOBODY,
        /** A handler's default method, which cannot know whether the handler has finished. */
        DEFAULT,
        HANDLER,
        ABORT
    }

    /** The last of these that the handler has been told of. */
    private enum Told {
        NOTHING,
        OPEN,
        SHUTDOWN,
        CLOSE
    }

    private final Connections<Connection> connections;
    private final Settings settings;
    private final AeHandler handler;
    private final Owner owner;
    private final Memory memory;
    private final Input input;
    private final Output output;
    private final Progress progress;
    private Transport transport;
    /** The pipe that feeds its output, and the one that its input goes to. */
    private @Nullable Pipe inlet, outlet;

    private State state = State.OPENING;
    private Closer closer = Closer.NOBODY;
    private Told told = Told.NOTHING;
    private @Nullable Throwable cause;
    /** How many batches of futures have completed whose stages may still be waiting among the loop's tasks. */
    private int stagesQueued;

    private boolean paused;
    private boolean toldOfEnd;
    /** The last {@code onDrain} filled the output again. */
    private boolean refilled;
    /** Since {@code onShutdown}, the handler has written output that answers no input. */
    private boolean unprompted;

    private boolean marked;
    private boolean awaitsTurn;

    /** Takes over the transport. Nothing happens until {@link #open}. */
    public Connection(
            Connections<Connection> connections, Settings settings, Transport transport, AeHandler handler, Owner owner) {
        this.connections = connections;
        this.settings = settings;
        this.transport = transport;
        this.handler = handler;
        this.owner = owner;
        this.memory = connections.join(settings.budget());
        this.input = new Input(memory);
        this.output = new Output(memory);
        this.progress = new Progress(connections.loop());
    }

    // The work of a pass, in order.

    /** Sends what the before-sleep proc has let through, and makes the kernel's half of a look. */
    @Override
    public void send(boolean early) {
        marked = false;
        if (early && !progress.isStalledFor(Tuning.STALL)) {
            output.retry();
        }
        try {
            boolean looks = progress.beginLook();
            if (output.send(this, transport) | (looks && transport.peerTookOutput(false))) {
                progress.took();
            }
            if (output.size() > 0 && !output.isBlocked()) {
                mark();
            }
        } catch (AeLimitException | SourceException | RuntimeException e) {
            fail(e);
        } catch (IOException e) {
            onTransportFailure(e);
        } catch (Error e) {
            fail(e);
            throw e;
        }
    }

    @Override
    public void advance() {
        advance(!awaitsTurn && connections.isFree());
    }

    @Override
    public void takeTurn() {
        awaitsTurn = false;
        advance(true);
    }

    private void advance(boolean hasTurn) {
        completeFutures();
        if (hasTurn && state != State.CLOSED) {
            attempt(c -> {
                c.drain();
                c.receive();
                c.judgeSilence();
                c.closeIfDue();
            });
        }
        if (state != State.CLOSED) {
            attempt(hasTurn ? Connection::watch : Connection::awaitTurn);
        }
        reportIfOver();
    }

    private void completeFutures() {
        if (output.hasWaiters() && output.completeFutures(cause)) {
            stagesQueued++;
            afterQueuedTasks(() -> {
                stagesQueued--;
                mark();
            });
        }
    }

    private void drain() throws IOException {
        if (!output.hasDrained(settings)) {
            return;
        }
        output.endCongestion();
        input.offerAgain();
        if (inlet != null) {
            inlet.onTargetDrained();
        }
        // Output that is topped up at every drain would shut the input out for ever, so the two go first in turn.
        if (refilled) {
            receive();
        }
        refilled = false;
        if (isWritable()) {
            handler.onDrain(this);
            refilled = output.isCongested();
        }
    }

    private void receive() throws IOException {
        if (input.isDiscarding()) {
            discardInput();
        } else if (isListening()) {
            input.deliver(this);
            if (input.keptSize() > settings.maxInput() && isListening() && !output.isCongested()) {
                throw new AeLimitException("unread input passed its limit of " + settings.maxInput() + " bytes");
            }
        } else if (input.isReadable()) {
            input.readAhead(this, roomAhead());
        }
        if (isEndDue()) {
            input.reportEnd();
            if (outlet != null) {
                outlet.finish();
            }
            if (!toldOfEnd) {
                toldOfEnd = true;
                handler.onEnd(this);
            }
        }
    }

    /** <b>Only silence times out.</b> This ends a look, after the connection has tried to write and to read. */
    private void judgeSilence() throws IOException {
        if (!progress.endLook()) {
            return;
        }
        if (state == State.FAILING || state == State.LINGERING) {
            if (progress.silence() >= patience()) {
                release(state == State.FAILING);
            }
        } else if (waitsForPeer() && progress.outputSilence() >= patience()) {
            if (!hasMovedAtLast()) {
                closeNow("when the peer had taken none for " + NANOSECONDS.toMillis(patience()) + " ms", true);
            }
        } else if (progress.isStalledFor(settings.closeNanos()) && isDeadlocked()) {
            throw new AeLimitException("unread input reached the most that is held while output waits, and the peer"
                    + " took no output for " + NANOSECONDS.toMillis(settings.closeNanos()) + " ms");
        } else if (state == State.OPEN && progress.silence() >= settings.idleNanos() && !output.isFresh()) {
            boolean idle = (output.isBlocked() || !isInputHeldByUs()) && !hasMovedAtLast();
            progress.heard();
            if (idle && state == State.OPEN) {
                callOnIdle();
            }
        }
    }

    private void closeIfDue() {
        if (state == State.OPEN && output.isEnded() && input.isFinished()) {
            beginClosing();
        } else if (state == State.OPEN && closer == Closer.DEFAULT && inlet == null && !isOwed()) {
            // A task that is queued already may write more, and then there is more to wait for.
            long written = output.accepted();
            afterQueuedTasks(() -> {
                if (state == State.OPEN && output.accepted() == written && inlet == null && !isOwed()) {
                    beginClosing();
                }
            });
        } else if (state == State.FAILING && (input.isExhausted() || (outlet != null && !outlet.hasTarget()))) {
            release(true);
        } else if (state == State.CLOSING && output.isFinished() && confirmDelivery()) {
            if (output.isCut() || !input.isOpen()) {
                release(output.isCut());
            } else if (progress.inputSilence() >= Tuning.QUIET) {
                // A peer that is still sending may not have read yet, so a shutdown has waited for it until now.
                linger();
            }
        } else if (state == State.LINGERING && !input.isOpen()) {
            release(false);
        }
    }

    /** Asks for whatever will make the connection advance again: a turn, an event or a look. */
    private void watch() throws AeLimitException {
        if (transport.held() > 0) {
            memory.reserve(this, 0);
        }
        if (state == State.CLOSED) {
            return;
        }
        if (transport.hasInput()) {
            input.onReadable();
        }
        if (!input.isReadable()) {
            transport.watchInput(input.isOpen());
        }
        transport.watchOutput(output.isBlocked());
        if (waitsForPeer()) {
            progress.watchOutput(output.size() == 0, this);
        } else if (state != State.OPENING) {
            progress.watchForSilence(state == State.OPEN ? settings.idleNanos() : patience(), this);
        }
        if (hasWork()) {
            awaitTurn();
        }
    }

    @Override
    public void reportIfOver() {
        if ((state != State.LINGERING && state != State.CLOSED) || told == Told.CLOSE) {
            return;
        }
        output.completeFutures(cause);
        if (cause == null && closer != Closer.ABORT && output.hasLost()) {
            cause = new SocketException("a write was dropped, since it came after the close");
        }
        boolean opened = told != Told.NOTHING;
        boolean closed = state == State.CLOSED;
        told = Told.CLOSE;
        Object timing = connections.slowHandlers().begin();
        try {
            if (outlet != null) {
                outlet.onSourceClosed(cause);
            }
            if (inlet != null) {
                inlet.onTargetClosed(cause);
            }
            if (opened) {
                handler.onClose(this, cause);
            } else {
                owner.onNeverOpened(this, handler, cause != null ? cause : new SocketException("it was aborted"));
            }
        } catch (Exception | Error e) {
            if (cause != null && cause != e) {
                e.addSuppressed(cause);
            }
            if (e instanceof Error error) {
                throw error;
            }
            Log.warn("onClose threw", e);
        } finally {
            endTiming(timing);
            owner.onReported(this);
            if (closed) {
                leave();
            }
            connections.reported();
        }
    }

    // Questions. None of them changes anything.

    /**
     * <b>The cause follows from counts.</b> A close that no failure caused has a null cause only if all that was accepted has
     * been sent and confirmed, and nothing more is owed. A write that was dropped gives a cause too, when it is reported.
     *
     * @return what closing now would lose, or null
     */
    private @Nullable String loss() {
        if (output.size() > 0) {
            return output.size() + " bytes were still unsent";
        }
        if (transport.isHandshaking()) {
            return "the TLS handshake was unfinished";
        }
        if (isCutShort()) {
            return "the handler or a pipe was still writing";
        }
        return transport.unconfirmed() > 0 ? "output was unacknowledged" : null;
    }

    /** <b>A close that the handler did not ask for waits for all that is owed.</b> */
    private boolean isOwed() {
        return output.size() > 0
                || transport.isHandshaking()
                || expectsOutput()
                || (state == State.OPEN && inlet != null && !inlet.isFinished() && !output.isEnded())
                || (state == State.OPEN && outlet != null && !outlet.isFinished());
    }

    /** Whether closing now would leave a stream that is not whole, which the peer must not take for one. */
    private boolean isCutShort() {
        return isOwed() || (told == Told.SHUTDOWN && unprompted && !output.isEnded());
    }

    /** Whether the handler waits for a drain or a future, after which it may write more. */
    @Override
    public boolean expectsOutput() {
        return !output.isEnded() && (output.isCongested() || refilled || output.hasWaiters() || stagesQueued > 0);
    }

    private boolean waitsForPeer() {
        return output.isBlocked() || state == State.CLOSING;
    }

    /** How long the peer may take no output. */
    private long patience() {
        if (state == State.LINGERING && cause != null) {
            // All that is left is for a failed handshake's alert to arrive.
            return Tuning.QUIET;
        }
        // A pipe closes its target by ending it, so a default close does not hurry that target's peer.
        boolean asked = closer != Closer.NOBODY && (closer != Closer.DEFAULT || inlet == null);
        if (asked || state == State.FAILING || state == State.LINGERING) {
            return Math.max(Tuning.DELAYED_ACK, settings.closeNanos());
        }
        return state == State.CLOSING ? settings.idleNanos() : Settings.NEVER;
    }

    @Override
    public boolean isListening() {
        return (state == State.OPEN || state == State.FAILING)
                && !paused
                && !input.isLent()
                && !input.isDiscarding()
                && !isInputHeldByOutput()
                && (outlet == null || outlet.takesMore());
    }

    /** Whether the handler must wait for its output to drain before it gets more input. */
    private boolean isInputHeldByOutput() {
        if (!output.isCongested()) {
            return false;
        }
        boolean listens = settings.fullDuplex()
                || (outlet != null && !outlet.isEcho())
                || (settings.listensUntilItAnswers() && !output.hasAnswered());
        // A handler that is not writable may be leaving all that it is given.
        return !listens || input.keptSize() > (memory.isShort(0) ? Tuning.STEP : settings.maxInput());
    }

    private boolean isInputHeldByUs() {
        return paused || input.isLent() || memory.isWaiting(this) || (outlet != null && !outlet.takesMore());
    }

    /** How much may be read that the handler cannot have yet. One byte is enough to show that the peer has more. */
    private long roomAhead() {
        long most;
        if (state == State.OPENING || input.isLent()) {
            return 0;
        } else if (output.isCongested() && (paused || isInputHeldByOutput()) && progress.isStalledFor(Tuning.STALL)) {
            // The peer may be waiting for us to read, before it reads itself.
            most = settings.maxAhead();
        } else if (paused || state == State.FAILING) {
            // This is how a paused connection sees a reset or an end.
            most = Math.min(settings.maxInput(), Tuning.STEP);
        } else {
            return 0;
        }
        return Math.max(input.hasAhead() ? 0 : 1, memory.isShort(0) ? 0 : most + 1 - input.size());
    }

    /** Whether the peer has sent more than we will hold. If it waits for us to read, nothing will ever move. */
    private boolean isDeadlocked() {
        return isInputHeldByOutput() && input.isOpen() && input.hasAhead() && roomAhead() == 0;
    }

    /** Bytes that the handler left for lack of room to answer them come before the end. */
    private boolean isEndDue() {
        return input.isEndDue() && isListening() && !(input.keptSize() > 0 && output.isCongested());
    }

    /** Whether a turn would do anything, with no further event. */
    private boolean hasWork() {
        if (output.hasDrained(settings) || input.owesKept() && isListening() || isEndDue()) {
            return true;
        }
        if (!input.isReadable() && !input.hasAhead()) {
            return false;
        }
        return isListening()
                ? !memory.isWaiting(this)
                : input.isReadable() && (input.isDiscarding() || roomAhead() > 0);
    }

    // What the user calls.

    @Override
    public void write(ByteBuffer bytes) {
        add(bytes, false);
        bytes.position(bytes.limit());
    }

    @Override
    public void writeShared(ByteBuffer bytes) {
        add(bytes, true);
    }

    @Override
    public void writeFile(Path file) throws IOException {
        addFile(file, 0, -1);
    }

    @Override
    public void writeFile(Path file, long position, long count) throws IOException {
        if (position < 0 || count < 0) {
            throw new IllegalArgumentException(
                    "position " + position + " and count " + count + " must not be negative");
        }
        addFile(file, position, count);
    }

    @Override
    public void pipeTo(AeConnection other) {
        loop().checkThread();
        if (!(requireNonNull(other, "other") instanceof Connection target) || target.connections != connections) {
            throw new IllegalArgumentException("a pipe needs two of ae-net's own connections, on one loop");
        }
        if (outlet != null) {
            throw new IllegalStateException("this connection's input already goes to a pipe");
        }
        if (target.inlet != null) {
            throw new IllegalStateException("the other connection is already fed by a pipe");
        }
        Pipe pipe = new Pipe(this, target);
        outlet = pipe;
        target.inlet = pipe;
        if (input.isDiscarding()) {
            pipe.onSourceClosed(null);
        }
        if (!target.isOpen() && target.state != State.FAILING) {
            pipe.onTargetClosed(null);
        }
        input.redirect();
        paused = false;
        wake();
    }

    @Override
    public void startTls(AeTls tls) {
        requireNonNull(tls, "tls");
        if (transport instanceof TlsTransport) {
            throw new IllegalStateException("this connection uses TLS already");
        }
        if (takesOutput(false)) {
            try {
                secure(tls);
            } catch (IOException e) {
                fail(e);
            }
        }
    }

    @Override
    public Optional<SSLSession> tlsSession() {
        return transport instanceof TlsTransport tls ? tls.session() : Optional.empty();
    }

    @Override
    public Optional<String> applicationProtocol() {
        return transport instanceof TlsTransport tls ? tls.applicationProtocol() : Optional.empty();
    }

    @Override
    public long unsentBytes() {
        return output.size();
    }

    @Override
    public CompletableFuture<Void> whenSent() {
        loop().checkThread();
        return output.whenSent(cause);
    }

    @Override
    public boolean isWritable() {
        return !output.isEnded() && !output.isCongested() && state == State.OPEN;
    }

    @Override
    public void pauseReading() {
        loop().checkThread();
        paused = true;
    }

    @Override
    public void resumeReading() {
        loop().checkThread();
        if (paused) {
            paused = false;
            input.offerAgain();
            wake();
        }
    }

    @Override
    public void shutdownOutput() {
        loop().checkThread();
        if (state == State.OPEN) {
            output.end();
            mark();
        }
    }

    @Override
    public void close() {
        loop().checkThread();
        if (state == State.FAILING) {
            release(true);
        } else if ((state == State.OPEN || state == State.CLOSING) && closer != Closer.HANDLER) {
            closer = Closer.HANDLER;
            beginClosing();
        }
    }

    @Override
    public void abort() {
        loop().checkThread();
        if (told != Told.CLOSE && state != State.CLOSED) {
            closer = Closer.ABORT;
            release(true);
        }
    }

    @Override
    public boolean isOpen() {
        return state == State.OPEN;
    }

    @Override
    public SocketAddress localAddress() throws IOException {
        return transport.localAddress();
    }

    @Override
    public SocketAddress remoteAddress() throws IOException {
        return transport.remoteAddress();
    }

    @Override
    public AeEventLoop loop() {
        return connections.loop();
    }

    // What the handler's defaults and the endpoints call.

    /** Closes once nothing is owed. Until then only a pipe, which may be what is owed, still has a use for input. */
    public static void closeByDefault(AeConnection connection) {
        if (!(connection instanceof Connection c)) {
            connection.close();
        } else if (c.state == State.FAILING) {
            c.close();
        } else if (c.state == State.OPEN && c.closer == Closer.NOBODY) {
            c.loop().checkThread();
            c.closer = Closer.DEFAULT;
            if (c.inlet == null && c.outlet == null) {
                c.input.discard();
                c.progress.restart();
            }
            c.mark();
        }
    }

    /** Starts the connection: runs the TLS handshake, if there is one, and then calls {@code onOpen}. */
    public void open(@Nullable AeTls tls) {
        connections.put(transport.id(), this);
        transport.start(this);
        if (tls == null) {
            callOnOpen();
        } else {
            attempt(c -> secure(tls));
        }
    }

    /** The server or the connect that this connection came from. */
    public Owner owner() {
        return owner;
    }

    /** Whether the handler has had its last call. */
    public boolean isReported() {
        return told == Told.CLOSE;
    }

    /** Whether the socket has closed. */
    public boolean isClosed() {
        return state == State.CLOSED;
    }

    /** Tells the handler of an open connection, once, that a shutdown has begun. */
    public void askToFinish() {
        if (state == State.OPEN && told == Told.OPEN) {
            told = Told.SHUTDOWN;
            attempt(c -> handler.onShutdown(this));
            unprompted = false;
        }
    }

    /** Gives the handler no more input, and the output one more write. */
    public void stopInput() {
        if (state != State.OPENING) {
            input.discard();
            output.retry();
            mark();
        }
    }

    /** Closes at once if that loses nothing. Returns whether all that is left is to wait for the peer's acknowledgement. */
    public boolean closeIfDelivered() {
        if (isCutShort() || state == State.FAILING || state == State.CLOSED) {
            return false;
        }
        if (confirmDelivery()) {
            closeNow("", false);
        }
        return state == State.OPEN || state == State.CLOSING;
    }

    /** Closes at once. A doubt about output that the kernel has gives a cause, and never a reset. */
    public void closeNow(String when, boolean timedOut) {
        if (!isCutShort()) {
            confirmDelivery();
        }
        String loss = state == State.OPEN || state == State.OPENING || state == State.CLOSING ? loss() : null;
        if (cause == null && loss != null) {
            String why = loss + " " + when;
            cause = timedOut ? new SocketTimeoutException(why) : output.size() > 0 ? new IOException(why) : new SocketException(why);
        }
        release(state != State.LINGERING && (isCutShort() || output.isCut()));
    }

    // What the transport, the timer and the other parts call.

    /** An event that comes again before it has been acted on must be switched off, or the loop would spin on it. */
    @Override
    public void onReadable() {
        if (!input.onReadable()) {
            transport.watchInput(false);
        }
        advance();
    }

    @Override
    public void onWritable() {
        if (output.retry()) {
            mark();
        } else {
            transport.watchOutput(false);
        }
    }

    @Override
    public long onTimeEvent(AeEventLoop loop, long id, @Nullable Object unused) {
        progress.askForLook();
        input.onReadable();
        output.retry();
        mark();
        return Ae.NOMORE;
    }

    @Override
    public boolean mayBeginHandshake() throws AeLimitException {
        return memory.reserveHandshake(this);
    }

    @Override
    public void onHandshake(@Nullable IOException failure) {
        memory.giveUpTurn(this);
        progress.took();
        output.retry();
        mark();
        if (failure != null) {
            cause = cause == null ? failure : cause;
            linger();
        } else if (state == State.OPENING) {
            callOnOpen();
        }
    }

    @Override
    public int step() {
        return memory.step();
    }

    @Override
    public void onFailedSync() {
        if (output.isFresh()) {
            fail(new SocketException("the before-sleep proc threw, so the output that waited for it was dropped"));
        }
    }

    @Override
    public int read(ByteBuffer into) {
        try {
            int count = outlet != null && input.size() == 0 && isListening() ? outlet.read(into) : transport.read(into);
            if (count != 0) {
                progress.heard();
            }
            return count;
        } catch (IOException e) {
            onTransportFailure(e);
            return -1;
        }
    }

    @Override
    public void onData(ByteBuffer in) throws IOException {
        if (outlet != null) {
            outlet.relay(in);
            return;
        }
        Transport before = transport;
        int end = in.limit();
        output.onInput();
        handler.onData(this, in);
        if (transport != before && transport instanceof TlsTransport tls && in.limit() < end) {
            // A lowered limit has hidden these bytes from startTls.
            tls.unread(in.limit(end));
            in.position(end);
        }
    }

    @Override
    public Transport transport() {
        return transport;
    }

    @Override
    public boolean isCongested() {
        return output.isCongested();
    }

    @Override
    public boolean maySendNow() {
        return !output.isEnded() && output.size() == 0 && connections.maySendEarly() && transport instanceof Sink.Plain;
    }

    @Override
    public void sendNow(int passed, ByteBuffer rest) {
        try {
            int count = passed + (rest.hasRemaining() ? transport.write(rest) : 0);
            if (count > 0) {
                output.passed(count);
                progress.took();
            }
        } catch (IOException e) {
            onTransportFailure(e);
        }
    }

    @Override
    public void cut(IOException why) {
        if (state == State.OPEN) {
            cause = why;
            closer = Closer.HANDLER;
            output.cut();
            beginClosing();
        }
        mark();
    }

    @Override
    public boolean isOn(Budget budget) {
        return settings.budget() == budget;
    }

    @Override
    public boolean usesOutbox() {
        return output.usesOutbox();
    }

    @Override
    public long held() {
        return input.held() + output.held() + transport.held();
    }

    @Override
    public boolean isStalled() {
        return state == State.OPENING || progress.isStalledFor(Tuning.QUIET);
    }

    @Override
    public void wake() {
        if (transport instanceof TlsTransport tls) {
            tls.resume();
        }
        if (state == State.OPEN || state == State.FAILING) {
            progress.heard();
            mark();
        }
    }

    /** Closes at once with a reset, since a clean end would pass off a cut stream as a whole one. */
    @Override
    public void fail(Throwable why) {
        if (cause == null && told != Told.CLOSE) {
            cause = why;
        } else if (state == State.FAILING && cause != null && why != cause) {
            why.addSuppressed(cause);
            cause = why;
        } else if (state == State.CLOSED && why != cause) {
            Log.warn("a handler threw after its connection had closed", why);
        }
        release(true);
    }

    // The steps that those share.

    private void add(ByteBuffer bytes, boolean shared) {
        if (!takesOutput(bytes.hasRemaining()) || !bytes.hasRemaining()) {
            return;
        }
        try {
            // Sending a large part of the loop's own buffer at once saves a copy, and a fifth of an echo's time.
            if (bytes.remaining() >= 2 * Tuning.UNCOPIED && !shared && isInReadBuffer(bytes) && maySendNow()) {
                sendNow(0, bytes);
            }
            if (takesOutput(bytes.hasRemaining()) && bytes.hasRemaining()) {
                connections.gathered(shared ? 0 : bytes.remaining());
                output.add(this, settings, bytes, shared);
            }
            mark();
        } catch (AeLimitException | OutOfMemoryError e) {
            failToWrite(e);
        }
    }

    private boolean isInReadBuffer(ByteBuffer bytes) {
        return memory.buffers().workspace().isReadBuffer(bytes) && bytes.remaining() <= settings.maxOutput();
    }

    private void addFile(Path file, long position, long count) throws IOException {
        requireNonNull(file, "file");
        if (takesOutput(count != 0)) {
            try {
                output.addFile(this, settings, file, position, count);
            } catch (AeLimitException | OutOfMemoryError e) {
                failToWrite(e);
            } finally {
                mark();
            }
        }
    }

    private void failToWrite(Throwable why) {
        output.lose();
        fail(why instanceof AeLimitException ? why : new AeLimitException("the heap has no room for the output"));
    }

    /** Returns false if the connection no longer takes output. A write that is dropped for that is never silent. */
    private boolean takesOutput(boolean anything) {
        loop().checkThread();
        if (state == State.OPEN) {
            if (output.isEnded()) {
                throw new IllegalStateException("write after shutdownOutput");
            }
            unprompted |= anything && !input.isLent();
            return true;
        }
        if (anything) {
            output.lose();
            if (closer == Closer.DEFAULT && cause == null) {
                reportLateWrite();
            }
        }
        return false;
    }

    private void reportLateWrite() {
        SocketException late = new SocketException("a write came after the default onEnd or onShutdown had closed the"
                + " connection. If replies come from a timer or another thread, override both, and close after the last");
        if (told != Told.CLOSE) {
            fail(late);
        } else if (connections.takeWarning()) {
            Log.warn("output was dropped, and this loop will not say so again", late);
        }
    }

    private void callOnOpen() {
        state = State.OPEN;
        told = Told.OPEN;
        try {
            attempt(c -> {
                handler.onOpen(this);
                watch();
            });
        } finally {
            owner.onOpened(this, cause);
        }
    }

    private void callOnIdle() throws IOException {
        try {
            handler.onIdle(this);
        } catch (SocketTimeoutException e) {
            // This is how the default closes. It is no fault, so the peer sees a reset only if something is owed.
            if (state == State.CLOSED) {
                throw e;
            }
            cause = cause == null ? e : cause;
            closeNow("", true);
        }
    }

    private void secure(AeTls tls) throws IOException {
        long timeout = NANOSECONDS.convert(tls.handshakeTimeout());
        TlsTransport secured =
                connections.tls().wrap(transport, owner.newEngine(tls, this), timeout, this, memory.account());
        transport = secured;
        secured.start(this);
        secured.unread(input.surrender());
        mark();
    }

    private void discardInput() {
        try {
            if (input.isReadable()) {
                int count = transport.discardInput();
                input.received(count);
                if (count > 0 && state != State.LINGERING) {
                    progress.heard();
                }
            }
        } catch (IOException e) {
            onTransportFailure(e);
        }
    }

    /** Asks the kernel whether the peer has all the output. Unread input is dropped first, since it would cause a reset. */
    private boolean confirmDelivery() {
        try {
            if (state != State.CLOSED && state != State.FAILING) {
                input.discard();
                discardInput();
            }
            if (state == State.OPEN || state == State.CLOSING) {
                transport.confirm();
            }
        } catch (IOException e) {
            onTransportFailure(e);
        }
        return state == State.LINGERING || (state != State.CLOSED && state != State.FAILING && transport.unconfirmed() == 0);
    }

    private boolean hasMovedAtLast() {
        try {
            if (!transport.peerTookOutput(true)) {
                return false;
            }
            progress.took();
        } catch (IOException e) {
            onTransportFailure(e);
        }
        return true;
    }

    /** Any error that a call has consumed ends up here. Input may have come before it, so an open connection reads on. */
    private void onTransportFailure(IOException why) {
        if (cause == null && state != State.LINGERING && state != State.CLOSED) {
            cause = why;
        }
        if (state == State.OPEN) {
            state = State.FAILING;
            output.drop();
            input.onFailure();
            progress.restart();
            mark();
        } else if (state != State.FAILING) {
            release(true);
        }
    }

    private void beginClosing() {
        state = State.CLOSING;
        output.end();
        input.discard();
        memory.giveUpTurn(this);
        progress.restart();
        mark();
    }

    private void linger() {
        state = State.LINGERING;
        output.drop();
        input.discard();
        progress.restart();
    }

    private void release(boolean resetPeer) {
        if (state == State.CLOSED) {
            return;
        }
        state = State.CLOSED;
        connections.put(transport.id(), null);
        input.discard();
        output.drop();
        progress.stop();
        memory.giveUpTurn(this);
        if (resetPeer) {
            transport.reset();
        } else {
            transport.close();
        }
        if (told == Told.CLOSE) {
            leave();
        } else {
            mark();
        }
    }

    private void leave() {
        connections.leave(settings.budget(), memory);
        owner.onGone(this);
    }

    /** Asks for a send and an advance in the next flush. */
    private void mark() {
        if (!marked && !(state == State.CLOSED && told == Told.CLOSE)) {
            connections.mark(this);
            marked = true;
        }
    }

    private void awaitTurn() {
        if (!awaitsTurn) {
            connections.awaitTurn(this);
            awaitsTurn = true;
        }
    }

    private void afterQueuedTasks(Runnable action) {
        try {
            loop().execute(action);
        } catch (RejectedExecutionException e) {
            // The loop is closing, and closes this connection as one that is still owed something.
        }
    }

    /** Takes the connection as an argument, so that a lambda on a hot path captures nothing. */
    private interface Step {
        void run(Connection connection) throws IOException;
    }

    /** Whatever a step throws closes this connection. An error then goes on to the loop. */
    private void attempt(Step step) {
        Object timing = connections.slowHandlers().begin();
        try {
            step.run(this);
        } catch (Exception e) {
            fail(e);
        } catch (Error e) {
            fail(e);
            throw e;
        } finally {
            endTiming(timing);
        }
    }

    private void endTiming(@Nullable Object timing) {
        if (timing != null) {
            connections.slowHandlers().endHandler(timing, transport.id(), handler);
        }
    }
}
