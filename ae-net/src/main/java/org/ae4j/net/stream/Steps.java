package org.ae4j.net.stream;

import java.io.IOException;
import org.ae4j.net.AeLimitException;
import org.ae4j.net.buffer.Budget;
import org.ae4j.net.buffer.SourceException;

/** What a connection does in a pass, in order: receive, send, proceed, serve. Whatever a step throws closes it. */
final class Steps {
    private Steps() {}

    /** Reads once, and gives the handler what is due. */
    static void receive(Connection c) throws IOException {
        Receiver receiver = c.receiver();
        receiver.receive();
        lookAtTransport(c);
        if (receiver.hasWork() || (c.isFailing() && receiver.isExhausted())) {
            c.schedule();
        }
        watch(c);
    }

    /** Sends what is due, and calls no handler. */
    static void send(Connection c) throws IOException {
        Sender sender = c.sender();
        try {
            if (sender != null) {
                sender.send();
            }
        } catch (AeLimitException | SourceException e) {
            throw e;
        } catch (IOException e) {
            c.transportFailed(e);
        }
        lookAtTransport(c);
        if (sender == null || sender.isFlushed()) {
            c.lingerIfDone();
        }
    }

    /** Acts on what the send has changed, and asks for a turn if the handler is owed a call. */
    static void proceed(Connection c) throws IOException {
        Sender sender = c.sender();
        Receiver receiver = c.receiver();
        if (sender != null) {
            if (sender.stall().isLooking() && !c.isScheduled()) {
                Timeouts.judgeStall(c, sender, receiver);
            }
            Endings.afterSend(c, sender);
        }
        lookAtTransport(c);
        if (c.isFailing() && receiver.isExhausted()) {
            c.release(null, true);
        }
        if (c.takesInput() && (c.isTimedOut() || (sender != null && sender.hasDrained()) || receiver.hasWork())) {
            c.awaitTurn();
        }
        watch(c);
    }

    /** The handler's turn: a drain, input, and the idle time-out. */
    static void serve(Connection c) throws IOException {
        Sender sender = c.sender();
        if (sender != null && sender.hasDrained()) {
            drain(c, sender);
        }
        receive(c);
        if (!c.isTimedOut()) {
            return;
        }
        if (c.isScheduled()) {
            // The write of the flush that is still to come may show that the peer moves.
            c.schedule();
        } else if (c.isFailing()) {
            c.release(null, true);
        } else {
            Timeouts.judgeSilence(c, c.receiver());
        }
    }

    /** Updates what is watched. Input is switched off only when an unwanted event comes, since most pauses end sooner. */
    static void watch(Connection c) {
        if (!c.awaitsTurn() && c.receiver().needsEvents()) {
            c.transport().watchInput(true);
        }
        c.transport().watchOutput(c.isBlocked());
    }

    /** A transport that has buffers of its own may hold input, and counts towards the total. */
    static void lookAtTransport(Connection c) throws AeLimitException {
        if (c.transport().isPlain() || c.isClosed()) {
            return;
        }
        if (c.takesInput() && c.receiver().noteBufferedInput()) {
            c.schedule();
        }
        if (c.transport().held() > Budget.FREE_CAPACITY) {
            c.hub().grew(c);
            c.hub().makeRoom(c, 0);
        }
    }

    private static void drain(Connection c, Sender drained) throws IOException {
        drained.beginDrain();
        c.schedule();
        watch(c);
        // Output that is topped up at every drain would otherwise shut the input out for ever.
        if (c.receiver().onDrained()) {
            c.receiver().receive();
        }
        // A nested pass in the handler may have returned the sender to the pool.
        Sender sender = c.sender();
        if (sender != null && sender.endDrain() && c.state() == State.OPEN) {
            c.handler().onDrain(c);
        }
    }
}
