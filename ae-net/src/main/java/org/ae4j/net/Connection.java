package org.ae4j.net;

import static java.net.StandardSocketOptions.SO_LINGER;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.jspecify.annotations.Nullable;

/**
 * A connection's life. Its public methods only note what is wanted; the {@link Flusher} then calls {@link #flush} and
 * {@link #settle} after the before-sleep proc.
 */
final class Connection implements AeConnection, AeFileProc {
    private enum State {
        OPEN,
        /** Sending what is left. */
        CLOSING,
        /**
         * All is with the kernel, and we wait for the peer's end. If the socket closed while the peer still sent, the
         * kernel would reset it and throw away the last of our output.
         */
        LINGERING,
        CLOSED
    }

    final Hub hub;
    final int fd;
    final AeConnectionOptions options;
    final AeHandler handler;
    final Server.@Nullable Worker worker;
    final Input input = new Input(this);
    final Output output = new Output(this);

    // The hub's and the flusher's bookkeeping.
    int index;
    boolean scheduled;
    boolean awaitsTurn;
    int lastPassedOver;

    private State state = State.OPEN;
    private @Nullable Throwable cause;
    private boolean askedToFinish;
    private boolean reported;
    private boolean overdue;
    // At most one of these, made when needed, so that an idle connection stays small.
    private IdleQueue.@Nullable Place idle;
    private @Nullable CloseTimer closeTimer;

    Connection(Hub hub, int fd, AeConnectionOptions options, AeHandler handler, Server.@Nullable Worker worker) {
        this.hub = hub;
        this.fd = fd;
        this.options = options;
        this.handler = handler;
        this.worker = worker;
    }

    /** Starts it, and returns what went wrong, if anything. */
    @Nullable
    Throwable open() {
        hub.add(this);
        attempt(c -> {
            idle = options.idleNanos > 0 ? IdleQueue.join(this) : null;
            handler.onOpen(this);
            watch(false);
        });
        return cause;
    }

    @Override
    public void write(ByteBuffer bytes) {
        hub.checkThread();
        if (isOpen() && output.ending) {
            throw new IllegalStateException("write after shutdownOutput");
        }
        if (isOpen() && bytes.hasRemaining()) {
            try {
                output.add(bytes);
            } catch (AeLimitException e) {
                fail(e);
            }
        }
        bytes.position(bytes.limit());
    }

    @Override
    public boolean isWritable() {
        return isOpen() && !output.congested && !output.ending;
    }

    @Override
    public void pauseReading() {
        hub.checkThread();
        input.paused = true;
    }

    @Override
    public void resumeReading() {
        hub.checkThread();
        if (input.paused && isOpen()) {
            input.paused = false;
            schedule();
        }
    }

    @Override
    public void shutdownOutput() {
        hub.checkThread();
        if (isOpen()) {
            output.ending = true;
            schedule();
        }
    }

    @Override
    public void close() {
        shutdownOutput();
        if (isOpen()) {
            state = State.CLOSING;
            input.drop();
            closeTimer().restart();
        }
    }

    @Override
    public void abort() {
        hub.checkThread();
        if (!reported) {
            release(null, true);
        }
    }

    @Override
    public boolean isOpen() {
        return state == State.OPEN;
    }

    @Override
    public SocketAddress localAddress() throws IOException {
        return hub.io.localAddress(ownFd());
    }

    @Override
    public SocketAddress remoteAddress() throws IOException {
        return hub.io.remoteAddress(ownFd());
    }

    @Override
    public AeEventLoop loop() {
        return hub.loop;
    }

    @Override
    public void onFileEvent(AeEventLoop loop, int fd, @Nullable Object unused, int mask) {
        // Readiness that is of no use just now must be switched off, or the loop would spin on it.
        boolean unwanted = false;
        if ((mask & WRITABLE) != 0) {
            unwanted = !output.blocked;
            output.blocked = false;
            schedule();
        }
        if ((mask & READABLE) != 0) {
            unwanted |= !input.wantsMore() || !hub.flusher.readOrQueue(this);
        }
        if (unwanted) {
            attempt(c -> c.watch(true));
        }
    }

    void read() {
        if (state != State.CLOSED && input.wantsMore()) {
            attempt(c -> c.input.read());
            // It stops watching while it waits for its turn, or while its handler runs a nested pass.
            if (!watchesInput()) {
                schedule();
            }
        }
    }

    /** Sends what is due, and calls no handler. */
    void flush() {
        if (state != State.CLOSED) {
            attempt(Connection::send);
        }
    }

    /** Tells the handler what has changed. */
    void settle() {
        if (state != State.CLOSED) {
            attempt(Connection::proceed);
        }
        // A peer that is silent has most likely nothing more to send, so the handler need not wait for its end.
        if (state == State.CLOSED || (state == State.LINGERING && !input.discarded)) {
            report();
        }
    }

    void shutdown(long graceNanos) {
        if (state != State.CLOSED) {
            closeTimer().setDeadline(graceNanos);
        }
        askToFinish();
    }

    void askToFinish() {
        if (isOpen() && !askedToFinish) {
            askedToFinish = true;
            attempt(c -> handler.onShutdown(this));
        }
    }

    void closeAfterOneWrite() {
        if (state != State.CLOSED) {
            close();
            overdue = true;
            output.blocked = false;
            schedule();
        }
    }

    /** Closes at once. Output that is lost by it is the cause. */
    void closeNow(String why) {
        int unsent = output.size();
        release(unsent == 0 ? null : new IOException(unsent + " bytes were still unsent " + why), unsent > 0);
    }

    void fail(Throwable why) {
        if (state != State.CLOSED) {
            // A clean end of stream would pass off a cut reply as a whole one.
            release(why, output.size() > 0 || why instanceof AeLimitException);
        } else if (cause == null && !reported) {
            cause = why;
        } else if (why != cause) {
            Log.warn("a handler threw after its connection had closed", why);
        }
    }

    /** Asks for {@link #flush} and {@link #settle} before the next poll. */
    void schedule() {
        hub.flusher.schedule(this);
    }

    long held() {
        return (long) input.capacity() + output.capacity();
    }

    void markActive() {
        if (idle != null) {
            idle.moveToBack();
        } else if (state == State.CLOSING) {
            closeTimer().restart();
        }
    }

    private void send() throws IOException {
        output.send();
        if (state == State.CLOSING && output.ended) {
            state = State.LINGERING;
            if (input.wantsMore()) {
                input.read();
            }
        }
        if (overdue || (output.ended && (isOpen() ? input.endReported : input.ended))) {
            closeNow("when the time to close ran out");
        }
    }

    private void proceed() throws IOException {
        if (output.drain()) {
            // Output that is topped up at every drain would otherwise shut the input out for ever.
            if (input.missedTurn) {
                catchUpOnInput();
            }
            input.missedTurn = true;
            if (isWritable()) {
                handler.onDrain(this);
            }
        }
        input.deliver();
        watch(false);
    }

    private void catchUpOnInput() throws IOException {
        if (!watchesInput() && input.wantsMore()) {
            watch(false);
            input.read();
        } else {
            input.deliver();
        }
    }

    private boolean watchesInput() {
        return (hub.loop.getFileEvents(fd) & READABLE) != 0;
    }

    /** Unless it must, it leaves {@code READABLE} on: most pauses are over before the next poll. */
    private void watch(boolean exactly) {
        if (state == State.CLOSED) {
            return;
        }
        int has = hub.loop.getFileEvents(fd);
        boolean reads = (input.wantsMore() && !awaitsTurn) || (!exactly && !input.ended && (has & READABLE) != 0);
        int wants = (reads ? READABLE : NONE) | (output.blocked ? WRITABLE : NONE);
        if ((wants & ~has) != 0) {
            hub.loop.createFileEvent(fd, wants & ~has, this);
        }
        if ((has & ~wants) != 0) {
            hub.loop.deleteFileEvent(fd, has & ~wants);
        }
    }

    private CloseTimer closeTimer() {
        if (closeTimer == null) {
            leaveIdleQueue();
            closeTimer = new CloseTimer(this);
        }
        return closeTimer;
    }

    private void leaveIdleQueue() {
        if (idle != null) {
            idle.leave();
            idle = null;
        }
    }

    private void release(@Nullable Throwable why, boolean resetPeer) {
        if (state == State.CLOSED) {
            return;
        }
        state = State.CLOSED;
        cause = why;
        input.drop();
        output.drop();
        leaveIdleQueue();
        if (closeTimer != null) {
            closeTimer.cancel();
        }
        try {
            if (resetPeer) {
                hub.io.setOption(fd, SO_LINGER, 0);
            }
        } catch (IOException | UnsupportedOperationException e) {
            // The peer has gone, or this kind of socket has no reset. A plain close is all that is left.
        }
        hub.io.close(fd);
        hub.remove(this);
        schedule();
    }

    private void report() {
        if (reported) {
            return;
        }
        reported = true;
        Object timing = hub.beginTiming();
        try {
            handler.onClose(this, cause);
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
            hub.reported();
            if (worker != null) {
                worker.left();
            }
        }
    }

    private int ownFd() throws SocketException {
        if (state == State.CLOSED) {
            throw new SocketException("the connection is closed");
        }
        return fd;
    }

    /** Takes the connection as an argument, so that a lambda on a hot path captures nothing. */
    private interface Step {
        void run(Connection connection) throws IOException;
    }

    /** Whatever a step throws closes this connection. An error then goes on to the loop. */
    private void attempt(Step step) {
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
