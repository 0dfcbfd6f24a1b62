package org.ae4j.net.stream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Function;
import javax.net.ssl.SSLSession;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeTimeProc;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeConnectionStats;
import org.ae4j.net.AeConnectionStats.Wait;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.AeTls;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.LoopFuture;
import org.ae4j.net.buffer.Sink;
import org.ae4j.net.buffer.SourceException;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.transport.TlsTransport;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/**
 * A connection's life, its cause, and the calls of its handler. A call or an event records a fact and {@linkplain #mark
 * marks} the connection. The flush then runs {@link #send}, and {@link #advance} does all the rest.
 *
 * <p>Four rules hold, and each is decided in one place: the cause in {@link #loss}, what a default close waits for in
 * {@link #isOwed}, memory in {@link Memory}, and time-outs in {@link #judgeSilence}.
 */
public final class Connection implements Connections.Member, Input.Reader, Pipe.End, TlsTransport.User, AeTimeProc {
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
    private final long born;
    private final AeHandler handler;
    private final Owner owner;
    private final Input input;
    private final Output output;
    /** The loop's untimed one, until something can time out. */
    private Progress progress;

    private Settings settings;
    private Transport transport;
    /** The pipe that feeds its output, and the one that its input goes to. */
    private @Nullable Pipe inlet, outlet;

    private State state = State.OPENING;
    private Closer closer = Closer.NOBODY;
    private Told told = Told.NOTHING;
    private @Nullable Throwable cause;
    /** How many futures of {@link #whenSent} are not done, or may have stages among the loop's tasks. */
    private int awaited;

    /** What its owner has been told that it holds. */
    private long published;

    private boolean paused;
    private boolean toldOfHangUp;
    private boolean toldOfEnd;
    /** The last {@code onDrain} filled the output again. */
    private boolean refilled;
    /** Since {@code onShutdown}, the handler has written output that answers no input. */
    private boolean unprompted;

    /** The handler has said that its stream is whole only once it ends it. */
    private boolean endsItself;

    private boolean marked;
    private boolean awaitsTurn;

    /** Takes over the transport. Nothing happens until {@link #open}. */
    public Connection(
            Connections<Connection> connections,
            Settings settings,
            Transport transport,
            AeHandler handler,
            Owner owner) {
        this.connections = connections;
        this.born = connections.loop().nanoTime();
        this.settings = settings;
        this.transport = transport;
        this.handler = handler;
        this.owner = owner;
        Memory memory = connections.join(settings.budget());
        this.input = new Input(memory);
        this.output = new Output(memory);
        this.progress = connections.untimed();
    }

    // The work of a pass, in order.

    /** Sends what the before-sleep proc has let through, and makes the kernel's half of a look. */
    @Override
    public void send(boolean early) {
        marked = false;
        if (early && !progress.isStalledFor(Tuning.STALL)) {
            output.retry();
        }
        attempt(early ? c -> c.sendOnce(true) : c -> c.sendOnce(false));
    }

    private void sendOnce(boolean early) {
        try {
            boolean looks = progress.beginLook();
            boolean wrote = output.send(this, transport, early);
            if ((looks && transport.peerTookOutput(false)) || wrote) {
                progress.took();
            }
        } catch (AeLimitException | SourceException e) {
            fail(e);
        } catch (IOException e) {
            onTransportFailure(e);
        }
        if (output.queued() > 0 && !output.isBlocked()) {
            mark();
        }
    }

    /** Acts on all that has changed. Its handler is called only in its turn, so that no connection holds up the others. */
    @Override
    public void advance(boolean fromQueue) {
        boolean hasTurn = fromQueue || (!awaitsTurn && connections.isFree());
        awaitsTurn &= !fromQueue;
        output.completeFutures(cause);
        if (hasTurn) {
            attempt(c -> {
                c.drain();
                c.receive();
                c.judgeSilence();
                c.closeIfDue();
                c.watch();
            });
        }
        if (state != State.CLOSED && !awaitsTurn && (!hasTurn || hasWork())) {
            connections.awaitTurn(this);
            awaitsTurn = true;
        }
        if (!marked) {
            publish();
        }
        reportIfOver();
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
            onTransport(Connection::discardInput);
        } else {
            input.receive(this);
        }
        if (!toldOfHangUp && hasPeerHungUp()) {
            toldOfHangUp = true;
            handler.onHangUp(this);
        }
        if (input.keptSize() > settings.maxInput() && isListening() && !output.isCongested()) {
            throw new AeLimitException("unread input passed its limit of " + settings.maxInput() + " bytes");
        }
        if (isEndDue()) {
            boolean news = !toldOfEnd;
            toldOfEnd = true;
            if (outlet != null) {
                outlet.finish();
            }
            if (news) {
                input.lendRest(unread -> handler.onEnd(this, unread));
            }
        }
    }

    /** <b>Only silence times out.</b> This ends a look, after the connection has tried to write and to read. */
    private void judgeSilence() throws IOException {
        if (!progress.endLook()) {
            return;
        }
        if (isListening() && input.hasWork(this)) {
            // Input that was read ahead has gone first, so the look has not got as far as the socket.
            progress.heard();
        }
        if (state == State.FAILING || state == State.LINGERING) {
            if (progress.silence() >= patience()) {
                release(state == State.FAILING);
            }
        } else if (waitsForPeer() && progress.outputSilence() >= patience()) {
            if (!hasMovedAtLast()) {
                closeNow(
                        "when the peer had taken none for " + NANOSECONDS.toMillis(patience()) + " ms",
                        SocketTimeoutException::new);
            }
        } else if (progress.isStalledFor(settings.closeNanos()) && isInputHeldByOutput() && input.isOverflowing(this)) {
            throw new AeLimitException("unread input reached the most that is held while output waits, and the peer"
                    + " took no output for " + NANOSECONDS.toMillis(settings.closeNanos()) + " ms");
        } else if (state == State.OPEN && progress.silence() >= settings.idleNanos() && !output.isFresh()) {
            boolean idle = (output.isBlocked() || !isSilenceOurs()) && !hasMovedAtLast();
            progress.heard();
            if (idle && state == State.OPEN) {
                callOnIdle();
            }
        }
    }

    private void closeIfDue() {
        if (state == State.OPEN) {
            if (output.isEnded() && (toldOfEnd || input.isDiscarding()) && !isPiping()) {
                beginClosing();
            } else if (mayCloseByDefault()) {
                // A task that is queued already may write more, and then there is more to wait for.
                long sent = output.sent();
                queueTask(() -> {
                    if (mayCloseByDefault() && output.sent() == sent) {
                        beginClosing();
                    }
                });
            }
        } else if (state == State.FAILING) {
            if (input.isExhausted() || (outlet != null && !outlet.hasTarget())) {
                release(true);
            }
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

    /** Asks for whatever will make the connection advance again: an event or a look. */
    private void watch() throws AeLimitException {
        if (transport.held() > 0) {
            memory().reserve(this, 0);
        }
        if (state == State.CLOSED) {
            return;
        }
        if (transport.hasInput()) {
            input.onReadable();
        }
        if (isResting()) {
            transport.watchInput(false);
        } else if (!input.isReadable()) {
            transport.watchInput(input.isOpen());
        }
        transport.watchOutput(output.isBlocked());
        if (marked && state == State.CLOSING) {
            // When to look depends on what the flush can send, and the flush ends here again.
            return;
        }
        if (waitsForPeer() || isResting()) {
            timed().watchOutput(patience(), output.size() == 0, this);
        } else if (state != State.OPENING) {
            long timeout = state == State.OPEN ? settings.idleNanos() : output.isEmpty() ? patience() : Settings.NEVER;
            (timeout == Settings.NEVER ? progress : timed()).watchSilence(timeout, this);
        }
    }

    @Override
    public void reportIfOver() {
        if (state != State.LINGERING && state != State.CLOSED) {
            return;
        }
        output.completeFutures(cause);
        if (told == Told.CLOSE) {
            return;
        }
        if (output.hasLost() && closer != Closer.ABORT) {
            blame(new SocketException("a write was dropped, since it came after the close"));
        }
        boolean opened = told != Told.NOTHING;
        told = Told.CLOSE;
        publish();
        if (outlet != null) {
            outlet.onSourceClosed(cause);
        }
        if (inlet != null) {
            inlet.onTargetClosed(cause);
        }
        boolean closed = state == State.CLOSED;
        try {
            attempt(opened ? c -> c.handler.onClose(c, c.cause) : Connection::reportNeverOpened);
        } finally {
            owner.onReported(this);
            if (closed) {
                leave();
            }
            connections.reported();
        }
    }

    private void reportNeverOpened() {
        owner.onNeverOpened(this, handler, cause != null ? cause : new SocketException("it was aborted"));
    }

    // Questions. None of them changes anything.

    /**
     * <b>The cause follows from counts.</b> It is null only if nothing has failed, no write was dropped, and this finds no loss
     * at the close: all that was accepted has been sent and confirmed, and nothing more is owed. Only an abort loses output
     * without a cause.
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
        boolean isFed = inlet != null && !output.isEnded();
        return output.size() > 0 || transport.isHandshaking() || expectsOutput() || isFed || isPiping();
    }

    /** A pipe ends its target's output, and the peer's answer to that may still come. */
    private boolean mayCloseByDefault() {
        return state == State.OPEN && closer == Closer.DEFAULT && inlet == null && !isOwed();
    }

    private boolean isPiping() {
        return outlet != null && !outlet.isFinished() && state == State.OPEN;
    }

    /** Whether closing now would leave a stream that is not whole, which the peer must not take for one. */
    private boolean isCutShort() {
        return isOwed() || (!output.isEnded() && (endsItself || (told == Told.SHUTDOWN && unprompted)));
    }

    /** Whether a reply is to come, or the handler waits for a drain, a future or a task, after which it may write more. */
    @Override
    public boolean expectsOutput() {
        return output.waitingReplies() > 0 || (!output.isEnded() && (output.isCongested() || refilled || awaited > 0));
    }

    /**
     * Whether a server's socket has just begun to linger, and is left alone until the first look. A near client has ended by
     * then, and one wake-up for all such sockets costs far less than an event for each.
     */
    private boolean isResting() {
        return state == State.LINGERING && cause == null && owner.accepts() && progress.awaitsFirstLook();
    }

    private boolean waitsForPeer() {
        return output.isBlocked() || (state == State.CLOSING && output.waitingReplies() == 0);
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
        return !listens || input.keptSize() > (memory().isShort(0) ? Tuning.STEP : settings.maxInput());
    }

    private boolean isSilenceOurs() {
        return paused
                || output.waitingReplies() > 0
                || input.isLent()
                || memory().isWaiting(this)
                || (outlet != null && !outlet.takesMore());
    }

    @Override
    public int aheadLimit() {
        // While the wait is ours, it reads a little, so that it sees a reset or an end.
        boolean ours = paused || output.waitingReplies() > 0 || state == State.FAILING;
        int little = ours ? input.keptSize() + Math.min(settings.maxInput(), Tuning.STEP) : -1;
        // A peer that has stalled may be waiting for us to read, before it reads itself.
        boolean stalled =
                output.isCongested() && (paused || isInputHeldByOutput()) && progress.isStalledFor(Tuning.STALL);
        return stalled ? Math.max(little, settings.maxAhead()) : little;
    }

    private boolean hasPeerHungUp() {
        return state == State.FAILING || (state == State.OPEN && (!input.isOpen() || transport.hasHungUp()));
    }

    private Wait waitsFor() {
        if (state == State.LINGERING || state == State.CLOSED) {
            return Wait.NOTHING;
        } else if (transport.isHandshaking()) {
            return Wait.HANDSHAKE;
        } else if (output.isBlocked() && output.queued() > 0) {
            return Wait.PEER_TO_READ;
        } else if (output.waitingReplies() > 0) {
            return Wait.REPLY;
        } else if (state == State.CLOSING) {
            return Wait.PEER_TO_CLOSE;
        } else if (paused) {
            return Wait.RESUME;
        } else if (outlet != null && !outlet.takesMore()) {
            return Wait.PIPE;
        }
        return memory().isWaiting(this) ? Wait.MEMORY : toldOfEnd || input.isDiscarding() ? Wait.HANDLER : Wait.INPUT;
    }

    /** Bytes that the handler left for lack of room to answer them come before the end. A late pipe needs the end too. */
    private boolean isEndDue() {
        return input.isAtEnd()
                && (outlet == null ? !toldOfEnd : !outlet.isFinished())
                && isListening()
                && !(input.keptSize() > 0 && output.isCongested());
    }

    /** Whether a turn would do anything, with no further event. */
    private boolean hasWork() {
        return output.hasDrained(settings) || input.hasWork(this) || isEndDue();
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
    public void writeLater(CompletionStage<ByteBuffer> bytes) {
        requireNonNull(bytes, "the stage is null");
        if (!takesOutput(true)) {
            Replies.cancel(bytes);
            return;
        }
        Replies.Gap gap = output.addGap(settings, bytes);
        // There is nothing to send yet. A flush is needed only for a before-sleep proc to cover the call, or to read
        // ahead.
        if (!connections.maySendEarly() || input.isReadable()) {
            mark();
        }
        bytes.whenComplete((reply, failure) -> queueTask(() -> onReply(gap, reply, failure)));
        try {
            memory().reserve(this, 0);
        } catch (AeLimitException e) {
            fail(e);
        }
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
        input.offerAgain();
        paused = false;
        wake();
    }

    @Override
    public void startTls(AeTls tls) {
        requireNonNull(tls, "tls");
        if (transport instanceof TlsTransport) {
            throw new IllegalStateException("this connection uses TLS already");
        }
        if (output.waitingReplies() > 0) {
            throw new IllegalStateException("startTls cannot be called while a reply of writeLater is still to come");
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
        CompletableFuture<Void> future = output.whenSent(new LoopFuture<>(loop()), cause);
        awaited++;
        var unused = future.whenComplete((done, failure) -> endAwaitAfterTasks());
        return future;
    }

    @Override
    public boolean isWritable() {
        return !output.isEnded() && !output.isCongested() && state == State.OPEN;
    }

    @Override
    public void pauseReading() {
        loop().checkThread();
        paused = true;
        if (input.isReadable() && state == State.OPEN) {
            // The event has come already, and may have been for a reset or an end.
            mark();
        }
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
    public boolean isAccepted() {
        return owner.accepts();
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

    @Override
    public void setIdleTimeout(Duration timeout) {
        loop().checkThread();
        settings = settings.withIdleTimeout(timeout);
        if (state == State.OPEN && !waitsForPeer()) {
            progress.stop();
        }
        wake();
    }

    @Override
    public <T> T getOption(SocketOption<T> option) throws IOException {
        return transport.getOption(requireNonNull(option, "option"));
    }

    @Override
    public <T> void setOption(SocketOption<T> option, T value) throws IOException {
        transport.setOption(requireNonNull(option, "option"), requireNonNull(value, "value"));
    }

    @Override
    public AeConnectionStats stats() {
        loop().checkThread();
        return new AeConnectionStats(
                input.bytesReceived(),
                output.sent(),
                input.size(),
                output.size(),
                output.waitingReplies(),
                waitsFor(),
                Duration.ofNanos(loop().nanoTime() - born));
    }

    @Override
    public String toString() {
        return transport + " (" + state.name().toLowerCase(Locale.ROOT) + ")";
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
                c.timed().restart();
            }
            c.mark();
        }
    }

    /** From now on, any close before the handler has ended the output cuts its stream short. */
    public void awaitEndOfOutput() {
        endsItself = true;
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

    /** Whether the handler has had {@code onOpen}, and not yet {@code onClose}. */
    public boolean isKnownToHandler() {
        return told == Told.OPEN || told == Told.SHUTDOWN;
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

    /** Whether nothing more is owed, so that only the peer's acknowledgement may be missing. */
    public boolean awaitsAcknowledgement() {
        return (state == State.OPEN || state == State.CLOSING) && !isCutShort();
    }

    /** Closes at once if that loses nothing. */
    public void closeIfDelivered() {
        if (state == State.LINGERING) {
            release(false);
        } else if (awaitsAcknowledgement() && confirmDelivery()) {
            release(output.isCut());
        }
    }

    /** Closes at once, with a cause for whatever is lost. A doubt about output that the kernel has is no reason to reset. */
    public void closeNow(String when, Function<String, IOException> causeOf) {
        closeIfDelivered();
        String loss = state == State.CLOSED ? null : loss();
        if (loss != null) {
            blame(causeOf.apply(loss + " " + when));
        }
        release(isCutShort() || output.isCut());
    }

    // What the transport, the timer and the other parts call.

    /** An event that comes again before it has been acted on must be switched off, or the loop would spin on it. */
    @Override
    public void onReadable() {
        if (!input.onReadable() && !(awaitsTurn && connections.excuseRepeat())) {
            transport.watchInput(false);
        }
        advance(false);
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
        return memory().reserveHandshake(this);
    }

    @Override
    public void onHandshake(@Nullable IOException failure) {
        memory().endHandshake(this);
        progress.took();
        output.retry();
        mark();
        if (failure != null && state != State.CLOSED) {
            blame(failure);
            linger();
        } else if (state == State.OPENING) {
            callOnOpen();
        }
    }

    @Override
    public boolean isPaused() {
        return paused;
    }

    @Override
    public int step() {
        return memory().step();
    }

    @Override
    public void onFailedSync() {
        if (output.isFresh()) {
            fail(new SocketException("the before-sleep proc threw, so the output that waited for it was dropped"));
        }
    }

    @Override
    public int read(ByteBuffer into) {
        long held = transport.held();
        try {
            int count = outlet != null && input.size() == 0 && isListening() ? outlet.read(into) : transport.read(into);
            // A part of a TLS record gives nothing to read, but it is no silence.
            if (count != 0 || transport.held() != held) {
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
        return !output.isEnded() && output.isEmpty() && connections.maySendEarly() && transport instanceof Sink.Plain;
    }

    @Override
    public void sendNow(int passed, ByteBuffer rest) {
        int start = rest.position();
        try {
            if (rest.hasRemaining()) {
                transport.write(rest);
            }
        } catch (IOException e) {
            onTransportFailure(e);
        }
        if (passed > 0 || rest.position() > start) {
            output.passed(passed + rest.position() - start);
            progress.took();
        }
    }

    @Override
    public void cut(IOException why) {
        if (state == State.OPEN) {
            blame(why);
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
        return state == State.OPENING || progress.isStalledFor(Tuning.QUIET) || (isListening() && input.isStalled());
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
        if (told != Told.CLOSE && (cause == null || state == State.FAILING)) {
            cause = withCause(why);
        } else if (state == State.CLOSED || told == Told.CLOSE) {
            warnOfLateFailure(why);
        }
        release(told != Told.CLOSE);
    }

    private void warnOfLateFailure(Throwable why) {
        // An error goes on to the loop, which reports it.
        if (withCause(why) != cause && !(why instanceof Error)) {
            Log.warn("the handler of " + this + " threw after it had closed", why);
        }
    }

    private Throwable withCause(Throwable why) {
        if (cause != null && cause != why) {
            why.addSuppressed(cause);
        }
        return why;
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
        return memory().buffers().workspace().isReadBuffer(bytes) && bytes.remaining() <= settings.maxOutput();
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

    private void onReply(Replies.Gap gap, @Nullable ByteBuffer reply, @Nullable Throwable failure) {
        if (state != State.OPEN && state != State.CLOSING) {
            return;
        }
        if (failure != null) {
            fail(failure instanceof CompletionException && failure.getCause() != null ? failure.getCause() : failure);
        } else if (reply == null) {
            fail(new NullPointerException(
                    "the stage of writeLater completed with null: use an empty buffer for no reply"));
        } else {
            try {
                connections.gathered(reply.remaining());
                // Others may have the same buffer, so it is read through a view.
                output.fill(gap, this, settings, reply.duplicate());
                progress.heard();
                mark();
            } catch (AeLimitException | OutOfMemoryError e) {
                failToWrite(e);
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
                + " connection. If replies come from a timer or another thread, use writeLater, or override both");
        if (told != Told.CLOSE) {
            fail(late);
        } else if (connections.takeWarning()) {
            Log.warn("output for " + this + " was dropped, and this loop will not say so again", late);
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
            blame(e);
            closeIfDelivered();
            if (awaitsAcknowledgement()) {
                // Where acknowledgements are not counted, the peer may still be reading what the kernel has.
                close();
            } else {
                release(true);
            }
        }
    }

    private void secure(AeTls tls) throws IOException {
        long timeout = NANOSECONDS.convert(tls.handshakeTimeout());
        TlsTransport secured = connections
                .tls()
                .wrap(
                        transport,
                        owner.newEngine(tls, this),
                        timeout,
                        tls.executor().orElse(null),
                        this,
                        memory().account());
        transport = secured;
        secured.start(this);
        secured.unread(input.surrender());
        mark();
    }

    private void discardInput() throws IOException {
        int count = state != State.CLOSED && input.isReadable() ? transport.discardInput() : 0;
        input.received(count);
        if (count > 0 && state != State.LINGERING) {
            progress.heard();
        }
    }

    /** Asks the kernel whether the peer has all the output. Unread input is dropped first, since it would cause a reset. */
    private boolean confirmDelivery() {
        input.discard();
        onTransport(c -> {
            c.discardInput();
            c.transport.confirm();
        });
        return (state == State.OPEN || state == State.CLOSING) && loss() == null;
    }

    /** Takes one more look before a time-out, which may be a costly one. */
    private boolean hasMovedAtLast() {
        onTransport(c -> {
            if (c.transport.peerTookOutput(true)) {
                c.progress.took();
            }
        });
        return progress.outputSilence() <= 0 || state == State.CLOSED;
    }

    private void onTransport(Step step) {
        try {
            step.run(this);
        } catch (IOException e) {
            onTransportFailure(e);
        }
    }

    /** Any error that a call has consumed ends up here. Input may have come before it, so an open connection reads on. */
    private void onTransportFailure(IOException why) {
        if (state != State.LINGERING && state != State.CLOSED) {
            blame(why);
        }
        if (state == State.OPEN) {
            state = State.FAILING;
            output.drop();
            input.onFailure();
            timed().restart();
            mark();
        } else if (state != State.FAILING) {
            release(true);
        }
    }

    /** The first cause stands. */
    private void blame(IOException why) {
        cause = cause == null && told != Told.CLOSE ? why : cause;
    }

    private void beginClosing() {
        state = State.CLOSING;
        output.end();
        input.discard();
        timed().restart();
        mark();
    }

    private void linger() {
        state = State.LINGERING;
        output.drop();
        input.discard();
        timed().restart();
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
        memory().endMessage(this);
        memory().endHandshake(this);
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

    private Memory memory() {
        return input.memory();
    }

    private Progress timed() {
        if (progress == connections.untimed()) {
            progress = new Progress(loop());
        }
        return progress;
    }

    private void publish() {
        long held = told == Told.CLOSE ? 0 : held();
        if (held != published) {
            owner.onHeld(held - published);
            published = held;
        }
    }

    private void leave() {
        connections.leave(settings.budget(), memory());
        owner.onGone(this);
    }

    /** Asks for a send and an advance in the next flush. */
    private void mark() {
        if (!marked && !(state == State.CLOSED && told == Told.CLOSE)) {
            connections.mark(this);
            marked = true;
        }
    }

    /** The first task only queues the second, so that it also follows the tasks that the current callback has yet to queue. */
    private void endAwaitAfterTasks() {
        queueTask(() -> queueTask(() -> {
            awaited--;
            if (closer == Closer.DEFAULT || transport instanceof TlsTransport) {
                mark();
            }
        }));
    }

    private void queueTask(Runnable task) {
        try {
            loop().execute(task);
        } catch (RejectedExecutionException e) {
            // The loop is closing, so there are no more tasks to wait for.
            awaited = 0;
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
            connections.sockets().noteCaught(e);
            fail(e);
        } catch (Error e) {
            fail(e);
            throw e;
        } finally {
            if (timing != null) {
                connections.slowHandlers().endHandler(timing, transport.id(), handler);
            }
        }
    }
}
