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
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/** Turns output into records, and keeps those that the kernel has not taken. */
final class TlsWriter {
    /** A whole record: the fatal alert {@code handshake_failure}. */
    private static final byte[] CLEAR_ALERT = {21, 3, 3, 0, 2, 2, 40};
    /** The type and the version of a record of data. */
    private static final byte[] DATA = {23, 3, 3};

    private final SSLEngine engine;
    private final TlsTasks tasks;
    private final Transport inner;
    private final TlsBuffers shared;
    private final Account account;
    private final ByteQueue unsent;
    /** How many bytes of data are in the unsent records. They count as sent once all the records have left. */
    private int unflushed;
    /** How many bytes of TLS's own messages have been made since the last record of data. */
    private long sinceData;

    private boolean moved;
    private @Nullable IOException failure;

    TlsWriter(SSLEngine engine, TlsTasks tasks, Transport inner, TlsBuffers shared, Buffers buffers, Account account) {
        this.engine = engine;
        this.tasks = tasks;
        this.inner = inner;
        this.shared = shared;
        this.account = account;
        this.unsent = new ByteQueue(buffers);
    }

    long unsent() {
        return unsent.size();
    }

    int unflushed() {
        return unflushed;
    }

    long sinceData() {
        return sinceData;
    }

    /** Why output is no longer possible, or null. */
    @Nullable
    IOException failure() {
        return failure;
    }

    /** Whether the kernel has taken any of the unsent records since the last call. */
    boolean hasMoved() {
        boolean result = moved;
        moved = false;
        return result;
    }

    /** Encrypts about one step at a time, until the kernel leaves some of the records. */
    void write(ByteBuffer from, int step) throws IOException {
        int limit = from.limit();
        while (from.hasRemaining() && flush()) {
            int start = from.position();
            ByteBuffer records = shared.cipherOut().clear();
            try {
                from.limit(start + Math.min(from.remaining(), Math.min(step, Tuning.BATCH)));
                while (from.hasRemaining() && records.position() < Tuning.BATCH) {
                    if (wrap(from, records).getStatus() == Status.CLOSED) {
                        throw new SSLException(
                                "the peer has sent close_notify, after which this TLS allows no more output");
                    }
                }
            } finally {
                from.limit(limit);
            }
            send(records.flip());
            sinceData = 0;
            unflushed = unsent.size() > 0 ? from.position() - start : 0;
        }
    }

    /** Runs the engine's tasks and sends its messages, until it must wait. Returns whether there was anything to do. */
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
                    tasks.runOrKeep();
                    if (tasks.isAwaited()) {
                        break;
                    }
                } else if (records.position() < Tuning.BATCH) {
                    wrap(nothing(), records);
                } else {
                    sendOrFail(records.flip());
                    records.clear();
                }
            }
        } finally {
            // These are sent even after a failure, since the peer cannot decrypt the alert without them.
            sendOrFail(records.flip());
        }
        return served;
    }

    void sendCloseNotify() throws IOException {
        engine.closeOutbound();
        sendLastRecords();
    }

    /** Sends the alert of an engine that has failed. One that has not is first made to, as it has no call for that. */
    void sendAlert() throws IOException {
        // The JDK calls an overlong record unexpected_message. Conscrypt has an alert only for one that it cannot
        // decrypt.
        char length = Tls.isTheJdks(engine) ? Character.MAX_VALUE : Tuning.TINY;
        ByteBuffer record = shared.cipherOut().clear().put(DATA).putChar(length);
        try {
            engine.unwrap(
                    record.limit(record.position() + length).rewind(),
                    shared.plain().clear());
        } catch (SSLException intended) {
            // The engine now has an alert to send.
        }
        sendLastRecords();
    }

    /** Sends the engine's alert if it has one, and otherwise ours. A {@code close_notify} could pass for success. */
    void sendHandshakeAlert() throws IOException {
        try {
            sendLastRecords();
        } catch (RuntimeException e) {
            // The engine is broken, and the caller has the cause already.
            sendClearAlert();
            return;
        }
        if (!engine.isOutboundDone()) {
            sendClearAlert();
        }
    }

    /** Needs no engine. A peer that already expects encryption cannot decrypt it, which is a failure too. */
    void sendClearAlert() throws IOException {
        send(shared.cipherOut().clear().put(CLEAR_ALERT).flip());
    }

    private void sendLastRecords() throws IOException {
        // An engine may throw the cause of its failure once or twice more before it gives up its alert.
        for (int i = 0; i < Tuning.MOST_TRIES && (i == 0 || !engine.isOutboundDone()); i++) {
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
        unflushed = 0;
        return true;
    }

    /** Drops the records, and makes later writes throw, so that their bytes never count as written. */
    void fail(IOException why) {
        failure = why;
        drop();
    }

    void drop() {
        sinceData = Math.max(0, sinceData - unsent.size());
        unsent.clear();
    }

    /** A peer that has left takes no ticket or key update, but what it sent before must still be read. */
    private void sendOrFail(ByteBuffer records) throws SSLException {
        try {
            if (failure == null) {
                send(records);
            }
        } catch (SSLException e) {
            throw e;
        } catch (IOException e) {
            fail(e);
        }
    }

    private void send(ByteBuffer records) throws IOException {
        int size = records.remaining();
        if (unsent.size() == 0 && records.hasRemaining()) {
            moved |= inner.write(records) > 0 && records.hasRemaining();
        }
        // Only a peer that asks for answers, such as key updates, and does not read them can make this many wait.
        if (unsent.size() > Tuning.TRANSFER) {
            throw new SSLException("the peer keeps asking for TLS messages that it does not read");
        }
        unsent.add(account, records);
        sinceData += size;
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

    private static ByteBuffer nothing() {
        return ByteBuffer.allocate(0);
    }
}
