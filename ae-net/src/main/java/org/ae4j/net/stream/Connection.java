package org.ae4j.net.stream;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLSession;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeTls;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.stream.Endings.Shutdown;
import org.ae4j.net.transport.TlsTransport;
import org.ae4j.net.transport.Transport;
import org.jspecify.annotations.Nullable;

/**
 * A connection's {@link State}, and the calls and events that change it. The user's calls only record what is wanted, and
 * the {@link Flusher} carries it out later, by running the {@link Steps}. {@link Writes}, {@link Timeouts} and {@link Endings} hold rules
 * and no state, so that an idle connection stays small.
 */
public final class Connection extends Participant implements AeConnection, Transport.Events {
    private final Hub hub;
    private final Settings settings;
    private final Account account;
    private final Owner owner;
    private final Receiver receiver = new Receiver(this);
    private @Nullable Sender sender;
    /** The user's handler, or a {@link Pipe} that wraps it. */
    private AeHandler handler;

    private Transport transport;

    private State state = State.OPENING;
    private @Nullable Throwable cause;
    private Shutdown shutdown = Shutdown.NONE;
    private boolean outputLost;
    private boolean opened;
    private boolean reported;
    /** The idle time-out has passed, but the transport has not yet been checked for activity. */
    private boolean timedOut;

    /** Takes over the transport. Nothing happens until {@link #open}. */
    public Connection(Hub hub, Settings settings, Transport transport, AeHandler handler, Owner owner) {
        this.hub = hub;
        this.settings = settings;
        this.transport = transport;
        this.handler = handler;
        this.owner = owner;
        this.account = hub.buffers().join(settings.budget());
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
        hub.loop().checkThread();
        if (!(requireNonNull(other, "other") instanceof Connection target) || target.hub != hub) {
            throw new IllegalArgumentException("a pipe needs two of ae-net's own connections, on one loop");
        }
        Pipe.connect(addPipe(), target.addPipe());
    }

    @Override
    public void startTls(AeTls tls) {
        requireNonNull(tls, "tls");
        if (transport instanceof TlsTransport) {
            throw new IllegalStateException("this connection uses TLS already");
        }
        if (receiver.isInHandler() && hub.buffers().isLentTwice()) {
            throw new IllegalStateException("startTls cannot be called while one onData runs inside another");
        }
        if (mayWrite(false)) {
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
        return sender == null ? 0 : sender.size();
    }

    @Override
    public CompletableFuture<Void> whenSent() {
        hub.loop().checkThread();
        if (outputLost) {
            return CompletableFuture.failedFuture(whyOutputWasLost());
        }
        return sender == null || sender.size() == 0 ? CompletableFuture.completedFuture(null) : sender.whenSent();
    }

    @Override
    public boolean isWritable() {
        if (state != State.OPEN || isCongested()) {
            return false;
        }
        // This pass's output cannot leave early, so it must not be allowed to use up the budget.
        if (hub.flusher().isFull()
                && settings.budget().isLow()
                && !hub.flusher().maySendEarly()) {
            hub.loop().checkThread();
            borrowSender().congest();
            schedule();
            return false;
        }
        return true;
    }

    @Override
    public void pauseReading() {
        hub.loop().checkThread();
        if (handler instanceof Pipe pipe) {
            pipe.setPausedByUser(true);
        }
        receiver.pause();
    }

    @Override
    public void resumeReading() {
        hub.loop().checkThread();
        if (handler instanceof Pipe pipe) {
            pipe.setPausedByUser(false);
        } else {
            resume();
        }
    }

    @Override
    public void shutdownOutput() {
        hub.loop().checkThread();
        if (state == State.OPEN) {
            state = State.HALF_CLOSED;
            borrowSender().end();
            schedule();
        }
    }

    @Override
    public void close() {
        shutdownOutput();
        if (state == State.HALF_CLOSED) {
            beginClosing();
            if (sender != null) {
                sender.stall().restart();
            }
            schedule();
        } else if (state == State.LINGERING) {
            transport.linger(settings.closeNanos());
        } else if (state == State.FAILING) {
            release(null, true);
        }
    }

    @Override
    public void abort() {
        hub.loop().checkThread();
        if (!reported) {
            release(null, true);
        }
    }

    @Override
    public boolean isOpen() {
        return state == State.OPEN || state == State.HALF_CLOSED;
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
        return hub.loop();
    }

    // What an endpoint calls.

    /** Starts the connection: runs the TLS handshake, if there is one, and then calls {@code onOpen}. */
    public void open(@Nullable AeTls tls) {
        hub.add(this);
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

    // What the transport calls.

    @Override
    public void onReadable() {
        receiver.onReadable();
        if (!receiver.wantsInput()) {
            // Input that will not be read now must not be watched, or the loop would spin on it.
            transport.watchInput(false);
        } else if (!awaitsTurn() && !hub.flusher().isFull()) {
            attempt(Steps::receive);
        } else if (passOver()) {
            transport.watchInput(false);
        }
    }

    @Override
    public void onWritable() {
        if (sender != null && sender.onWritable()) {
            schedule();
        } else {
            transport.watchOutput(false);
        }
    }

    @Override
    public void onDelivered() {
        state = State.DELIVERED;
        if (shutdown == Shutdown.OVERDUE) {
            release(null, false);
        } else {
            // A TLS peer may send close_notify and never close its socket, so the wait for that needs a time-out.
            transport.linger(settings.closeNanos());
        }
        schedule();
    }

    @Override
    public void onClosed(@Nullable IOException why) {
        release(why, false);
    }

    @Override
    public void onHandshake(@Nullable IOException failure) {
        if (failure != null) {
            // The transport lingers by itself, so that its alert arrives.
            state = State.DELIVERED;
            cause = failure;
            receiver.drop();
            dropOutput();
            owner.onClosing(this);
        } else if (state == State.OPENING) {
            callOnOpen();
        } else if (sender != null) {
            sender.retry();
        }
        markActive();
        attempt(Steps::lookAtTransport);
        schedule();
    }

    @Override
    public boolean hasUnsentOutput() {
        return unsentBytes() > 0;
    }

    /** Output from a pipe does not count: its source may be waiting for the input that TLS is holding back. */
    @Override
    public boolean expectsOutput() {
        return state == State.OPEN && sender != null && (sender.owesDrain() || sender.hasWaiters());
    }

    // What the flusher and the roster call.

    @Override
    boolean flush() {
        if (isOpen() || state == State.CLOSING) {
            attempt(Steps::send);
        }
        return returnSender();
    }

    /** Completes futures, judges time-outs, asks for a turn if there is work for one, and reports a close. */
    @Override
    void settle() {
        boolean completed = true;
        while (completed) {
            completed = sender != null && sender.completeOne();
        }
        returnSender();
        if (takesInput() || state == State.CLOSING) {
            attempt(Steps::proceed);
        }
        if ((state == State.DELIVERED || state == State.CLOSED) && sender == null && !reported) {
            report();
        }
    }

    @Override
    void serve() {
        if (takesInput()) {
            attempt(Steps::serve);
        }
    }

    @Override
    void onTimeOut() {
        if (takesInput()) {
            timedOut = true;
            receiver.onReadable();
            if (sender != null) {
                sender.retry();
            }
            schedule();
        }
    }

    /** Closes at once with a reset, since a clean end would pass off a cut stream as a whole one. */
    void fail(Throwable why) {
        if (state == State.FAILING && cause != null && why != cause) {
            why.addSuppressed(cause);
        }
        if (state != State.CLOSED) {
            release(why, true);
        } else if (cause == null && !reported) {
            cause = why;
        } else if (why != cause) {
            Log.warn("a handler threw after its connection had closed", why);
        }
    }

    // What the rest of this package asks.

    @Override
    Hub hub() {
        return hub;
    }

    State state() {
        return state;
    }

    Shutdown shutdown() {
        return shutdown;
    }

    void setShutdown(Shutdown shutdown) {
        this.shutdown = shutdown;
    }

    /** Returns null while the connection has nothing to send. */
    @Nullable
    Sender sender() {
        return sender;
    }

    Settings settings() {
        return settings;
    }

    Account account() {
        return account;
    }

    Transport transport() {
        return transport;
    }

    AeHandler handler() {
        return handler;
    }

    /** The class of the user's own handler. */
    Class<?> handlerClass() {
        return (handler instanceof Pipe pipe ? pipe.handler() : handler).getClass();
    }

    Receiver receiver() {
        return receiver;
    }

    /** Returns null unless the connection is an end of a pipe. */
    @Nullable
    Pipe pipe() {
        return handler instanceof Pipe pipe ? pipe : null;
    }

    boolean isFullDuplex() {
        return settings.fullDuplex() || (handler instanceof Pipe pipe && pipe.feedsAnother());
    }

    void resume() {
        if (takesInput() && shutdown != Shutdown.OVERDUE && receiver.resume()) {
            markActive();
            schedule();
        }
    }

    /** Sends what was written, and then resets the peer, with this cause. */
    void failAfterOutput(IOException why) {
        if (isOpen()) {
            cause = why;
            borrowSender().cut();
            borrowSender().stall().restart();
            beginClosing();
            schedule();
        }
    }

    boolean takesInput() {
        return isOpen() || state == State.FAILING;
    }

    boolean isFailing() {
        return state == State.FAILING;
    }

    @Override
    void retryOutput() {
        if (sender != null && !isStalled()) {
            sender.retry();
        }
    }

    @Override
    boolean isClosed() {
        return state == State.CLOSED;
    }

    boolean isCongested() {
        return sender != null && sender.isCongested();
    }

    boolean isBlocked() {
        return sender != null && sender.isBlocked();
    }

    boolean isStalled() {
        return sender != null && sender.isStalled();
    }

    /** Whether the idle time-out has passed, and the transport is about to be checked for activity. */
    boolean isTimedOut() {
        return timedOut;
    }

    @Override
    boolean usesOutbox() {
        return sender != null && sender.usesOutbox();
    }

    boolean holdsBackInput() {
        return sender != null && sender.holdsBackInput() && !isFullDuplex();
    }

    long held() {
        return receiver.held() + transport.held() + (sender == null ? 0 : sender.held());
    }

    void markActive() {
        timedOut = false;
        restartTimeOut();
    }

    void peerMoved() {
        markActive();
        if (sender != null) {
            sender.peerMoved();
        }
    }

    void peerEnded() throws IOException {
        schedule();
        handler.onEnd(this);
    }

    /** Input may have come before the failure, so the handler is not told yet. */
    void transportFailed(IOException why) {
        if (isOpen()) {
            state = State.FAILING;
            cause = why;
            dropOutput();
            receiver.onReadable();
            receiver.onDrained();
            timedOut = false;
            hub.roster().put(this, Math.max(1, settings.closeNanos()));
            schedule();
            if (handler instanceof Pipe pipe && pipe.feedsAFailure()) {
                release(null, true);
            }
        } else if (state != State.FAILING) {
            release(why, true);
        }
    }

    IOException whyOutputWasLost() {
        return cause instanceof IOException failure
                ? failure
                : new IOException("output was dropped, since the connection had closed", cause);
    }

    // The changes of state.

    private void callOnOpen() {
        state = State.OPEN;
        opened = true;
        try {
            attempt(c -> {
                handler.onOpen(this);
                Steps.watch(this);
            });
        } finally {
            owner.onOpened(this, cause);
        }
    }

    private void secure(AeTls tls) throws IOException {
        SSLEngine engine = owner.newEngine(tls, this);
        TlsTransport secured =
                hub.tls().wrap(transport, engine, NANOSECONDS.convert(tls.handshakeTimeout()), unsentBytes(), account);
        transport = secured;
        secured.start(this);
        receiver.surrender(secured, receiver.isInHandler() ? hub.buffers().lent() : ByteBuffer.allocate(0));
        schedule();
    }

    private Pipe addPipe() {
        if (handler instanceof Pipe pipe) {
            return pipe;
        }
        Pipe pipe = new Pipe(this, handler);
        handler = pipe;
        return pipe;
    }

    /** Returns false if the connection no longer takes output, which is then lost. */
    private boolean mayWrite(boolean anything) {
        hub.loop().checkThread();
        if (state == State.HALF_CLOSED) {
            throw new IllegalStateException("write after shutdownOutput");
        }
        if (state != State.OPEN) {
            outputLost |= anything;
            return false;
        }
        if (anything && shutdown == Shutdown.ASKED && !receiver.isInHandler()) {
            shutdown = Shutdown.STILL_WRITING;
        }
        return true;
    }

    Sender borrowSender() {
        if (sender == null) {
            sender = hub.senders().take().lendTo(this);
        }
        return sender;
    }

    /** Gives the sender back if it has nothing left to do. Returns whether the connection is now without one. */
    private boolean returnSender() {
        if (sender != null && sender.endLoan()) {
            hub.senders().give(sender);
            sender = null;
        }
        return sender == null;
    }

    private void add(ByteBuffer bytes, boolean shared) {
        if (mayWrite(bytes.hasRemaining()) && bytes.hasRemaining()) {
            Writes.add(this, bytes, shared);
            outputLost |= state != State.OPEN;
        }
    }

    private void addFile(Path file, long position, long count) throws IOException {
        requireNonNull(file, "file");
        if (mayWrite(count != 0)) {
            Writes.addFile(this, file, position, count);
        }
    }

    private void beginClosing() {
        state = State.CLOSING;
        receiver.drop();
        owner.onClosing(this);
        attempt(c -> c.transport.discardInput());
    }

    /** Called when all output is with the transport. If no more can follow, the transport finishes the close. */
    void lingerIfDone() {
        long timeout = settings.closeNanos();
        if (state == State.HALF_CLOSED && receiver.isEndReported()) {
            // Nobody has asked to close, so the peer may take as long as it could while the connection was open.
            timeout = settings.idleNanos() > 0 ? settings.idleNanos() : Long.MAX_VALUE;
            beginClosing();
        }
        if (state == State.CLOSING) {
            state = State.LINGERING;
            dropOutput();
            transport.linger(timeout);
        }
    }

    private void dropOutput() {
        if (sender != null) {
            outputLost |= sender.size() > 0;
            sender.drop();
        }
    }

    void release(@Nullable Throwable why, boolean resetPeer) {
        if (state == State.CLOSED) {
            return;
        }
        // A connection that is closing with a cause is a stream that was cut, however its close ends.
        boolean cut = state == State.CLOSING && cause != null;
        boolean keepsCause = why == null || (cause != null && state != State.FAILING);
        state = State.CLOSED;
        if (!keepsCause) {
            cause = why;
        }
        receiver.drop();
        dropOutput();
        if (resetPeer || cut) {
            transport.reset();
        } else {
            transport.close();
        }
        if (reported) {
            leave();
        } else {
            schedule();
        }
    }

    private void report() {
        reported = true;
        boolean closed = state == State.CLOSED;
        Object timing = hub.beginTiming();
        try {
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
            hub.endTiming(timing, this);
            if (closed) {
                leave();
            }
            owner.onReported();
            hub.reported();
        }
    }

    private void leave() {
        hub.remove(this);
        owner.onGone(this);
    }

    /** Takes the connection as an argument, so that a lambda on a hot path captures nothing. */
    interface Step {
        void run(Connection connection) throws IOException;
    }

    /** Whatever a step throws closes this connection. An error then goes on to the loop. */
    void attempt(Step step) {
        Object timing = hub.beginTiming();
        try {
            step.run(this);
        } catch (Exception e) {
            fail(e);
        } catch (Error e) {
            fail(e);
            throw e;
        } finally {
            hub.endTiming(timing, this);
        }
    }
}
