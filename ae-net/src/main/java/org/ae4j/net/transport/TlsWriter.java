package org.ae4j.net.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.ByteQueue;
import org.jspecify.annotations.Nullable;

/** Turns output into records, and keeps those that the kernel has not taken. */
final class TlsWriter {
    /** Only a peer that asks for answers, such as key updates, and does not read them can make this many wait. */
    private static final int MOST_UNSENT = 4 * TlsBuffers.BATCH;
    /** An engine may throw the cause of its failure once or twice more before it gives up its alert. */
    private static final int TRIES_FOR_ALERT = 4;

    private final SSLEngine engine;
    private final Transport inner;
    private final TlsBuffers shared;
    private final Account account;
    private final ByteQueue unsent;
    /** How many of the caller's next bytes are in the unsent records. They count as written once those have left. */
    private int encrypted;

    private boolean moved;
    private @Nullable IOException failure;

    TlsWriter(SSLEngine engine, Transport inner, TlsBuffers shared, Buffers buffers, Account account) {
        this.engine = engine;
        this.inner = inner;
        this.shared = shared;
        this.account = account;
        this.unsent = new ByteQueue(buffers);
    }

    long unsent() {
        return unsent.size();
    }

    /** Whether the kernel has taken any of the unsent records since the last call. */
    boolean hasMoved() {
        boolean result = moved;
        moved = false;
        return result;
    }

    /** Moves the position only past bytes whose records are with the kernel. The caller offers the others again. */
    void write(ByteBuffer from) throws IOException {
        while (flush()) {
            int done = Math.min(encrypted, from.remaining());
            encrypted -= done;
            int start = from.position(from.position() + done).position();
            if (!from.hasRemaining()) {
                return;
            }
            ByteBuffer records = shared.cipherOut().clear();
            int batch = account.budget().isTight() ? 1 : TlsBuffers.BATCH;
            while (from.hasRemaining() && records.position() < batch) {
                if (wrap(from, records).getStatus() == Status.CLOSED) {
                    throw new SSLException(
                            "the peer has sent close_notify, after which this TLS allows no more output");
                }
            }
            encrypted = from.position() - start;
            from.position(start);
            send(records.flip());
        }
    }

    /** Runs the engine's tasks and sends its messages, until it needs input. Returns whether there was anything to do. */
    boolean serveEngine() throws IOException {
        ByteBuffer records = shared.cipherOut().clear();
        boolean served = false;
        try {
            for (HandshakeStatus need = engine.getHandshakeStatus();
                    need == HandshakeStatus.NEED_TASK
                            || (need == HandshakeStatus.NEED_WRAP && !engine.isOutboundDone());
                    need = engine.getHandshakeStatus()) {
                served = true;
                if (need == HandshakeStatus.NEED_TASK) {
                    runTasks();
                } else if (records.position() < TlsBuffers.BATCH) {
                    wrap(nothing(), records);
                } else {
                    send(records.flip());
                    records.clear();
                }
            }
        } finally {
            // These are sent even after a failure, since the peer cannot decrypt the alert without them.
            send(records.flip());
        }
        return served;
    }

    /** Sends {@code close_notify}, or after a failure the alert that tells the peer why. */
    void sendLastAlert() throws IOException {
        engine.closeOutbound();
        for (int i = 0; i < TRIES_FOR_ALERT && (i == 0 || !engine.isOutboundDone()); i++) {
            ByteBuffer records = shared.cipherOut().clear();
            try {
                engine.wrap(nothing(), records);
            } catch (SSLException e) {
                // The caller has the cause already.
            }
            send(records.flip());
        }
    }

    /** Returns whether no record is left unsent. */
    boolean flush() throws IOException {
        if (failure != null) {
            throw failure;
        }
        while (unsent.size() > 0) {
            ByteBuffer records = shared.cipherOut().clear();
            unsent.copyTo(records);
            int count = inner.write(records.flip());
            unsent.remove(count);
            moved |= count > 0;
            if (records.hasRemaining()) {
                return false;
            }
        }
        return true;
    }

    /** Drops the records, and makes later writes throw, so that their bytes never count as written. */
    void fail(IOException why) {
        failure = why;
        drop();
    }

    void drop() {
        unsent.clear();
    }

    private void send(ByteBuffer records) throws IOException {
        if (unsent.size() == 0 && records.hasRemaining()) {
            moved |= inner.write(records) > 0 && records.hasRemaining();
        }
        if (unsent.size() > MOST_UNSENT) {
            throw new SSLException("the peer keeps asking for TLS messages that it does not read");
        }
        unsent.add(account, records);
    }

    private SSLEngineResult wrap(ByteBuffer from, ByteBuffer records) throws SSLException {
        HandshakeStatus before = engine.getHandshakeStatus();
        SSLEngineResult result = engine.wrap(from, records);
        if (result.bytesProduced() == 0
                && result.getStatus() != Status.CLOSED
                && result.getHandshakeStatus() == before) {
            throw new SSLException("the TLS engine encrypts nothing: " + result);
        }
        return result;
    }

    private void runTasks() throws SSLException {
        Runnable task = engine.getDelegatedTask();
        if (task == null) {
            throw new SSLException("the TLS engine waits for a task that it does not have");
        }
        task.run();
    }

    private static ByteBuffer nothing() {
        return ByteBuffer.allocate(0);
    }
}
