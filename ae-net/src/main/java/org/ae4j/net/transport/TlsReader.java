package org.ae4j.net.transport;

import java.io.IOException;
import java.nio.ByteBuffer;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLEngineResult;
import javax.net.ssl.SSLEngineResult.HandshakeStatus;
import javax.net.ssl.SSLEngineResult.Status;
import javax.net.ssl.SSLException;
import javax.net.ssl.SSLHandshakeException;
import org.ae4j.net.buffer.Account;
import org.ae4j.net.buffer.Buffers;
import org.ae4j.net.buffer.ByteQueue;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/** Turns records into input. Between calls it keeps a record that is not yet whole, and input that did not fit. */
final class TlsReader {
    private enum Stream {
        OPEN,
        /** The last record may be {@code close_notify}, which would make this engine refuse the output that waits. */
        HELD,
        /** {@code close_notify} has come. */
        ENDED,
        FAILED,
        /** Nothing more is decrypted. */
        DISCARDED
    }

    private static final int HEADER = 5;
    private static final int CHANGE_CIPHER_SPEC = 20, ALERT = 21, HANDSHAKE = 22, APPLICATION_DATA = 23;
    /** TLS 1.3 hides an alert as data: two bytes, the real type, a tag of 16 bytes, and from the JDK 16 of padding. */
    private static final int MOST_HIDDEN_ALERT = HEADER + 2 + 1 + 16 + 16;

    private final SSLEngine engine;
    private final TlsTasks tasks;
    private final Transport inner;
    private final TlsWriter writer;
    private final TlsBuffers shared;
    private final Account account;
    private final ByteQueue cipher;
    private final ByteQueue plain;

    private Stream stream = Stream.OPEN;
    private @Nullable IOException failure;
    /** The inner transport has ended or failed. */
    private boolean dry;

    /** The heap that the engine holds for the handshake, which includes all that it has been given. */
    private int handshakeBytes;

    private boolean established;
    private boolean isTls13;

    TlsReader(
            SSLEngine engine,
            TlsTasks tasks,
            Transport inner,
            TlsWriter writer,
            TlsBuffers shared,
            Buffers buffers,
            Account account) {
        this.engine = engine;
        this.tasks = tasks;
        this.inner = inner;
        this.writer = writer;
        this.shared = shared;
        this.account = account;
        this.cipher = new ByteQueue(buffers);
        this.plain = new ByteQueue(buffers);
    }

    /** Takes records that were read before TLS began. */
    void unread(ByteBuffer records) {
        cipher.add(account, records);
    }

    long held() {
        return cipher.size() + plain.size() + handshakeBytes;
    }

    boolean hasBegun() {
        return handshakeBytes > 0;
    }

    boolean isEstablished() {
        return established;
    }

    boolean isTls13() {
        return isTls13;
    }

    boolean isDry() {
        return dry;
    }

    boolean needsSocket() {
        return stream == Stream.DISCARDED
                || (!dry && !tasks.isAwaited() && (stream == Stream.OPEN || stream == Stream.HELD));
    }

    /** Whether {@link #read} would return input, the end or a failure, even if the inner transport had nothing. */
    boolean hasInput(boolean outputWaits) {
        return plain.size() > 0
                || stream == Stream.ENDED
                || stream == Stream.FAILED
                || (stream == Stream.HELD && !outputWaits);
    }

    /** In TLS 1.3 a record that is held back may as well be a short message, so it proves nothing. */
    boolean hasHungUp() {
        return dry
                || failure != null
                || writer.failure() != null
                || stream == Stream.ENDED
                || (stream == Stream.HELD && !isTls13);
    }

    /** Takes the handshake as far as the input allows, and returns whether it is complete. */
    boolean handshake() throws IOException {
        if (!hasBegun()) {
            countHandshake(Tuning.HANDSHAKE);
            engine.beginHandshake();
            writer.serveEngine();
        } else if (tasks.collect()) {
            writer.serveEngine();
            noteIfEstablished();
        }
        // It reads all that has arrived, since this may be the last step before the time-out.
        int read = 0;
        int count;
        do {
            count = decrypt(null, TlsBuffers.LARGEST_RECORD, false);
            read += count;
        } while (count > 0 && !established && read < Tuning.BATCH);
        countHandshake(established ? -handshakeBytes : read);
        // This is several times the longest chain of certificates. It ends a flood of warnings, which engines ignore.
        if (handshakeBytes > Tuning.HANDSHAKE + Tuning.TRANSFER) {
            throw new SSLHandshakeException(
                    "the peer has sent over " + Tuning.TRANSFER + " bytes and no whole handshake");
        }
        if (!established && stream != Stream.OPEN) {
            throw failure != null ? failure : new SSLHandshakeException("the peer closed during the handshake");
        }
        return established;
    }

    /** As {@link Transport#read}. A failure is thrown only after the input that came before it. */
    int read(ByteBuffer into, boolean outputWaits) throws IOException {
        int start = into.position();
        plain.moveTo(into);
        // A read that ends inside a record gives nothing, which must not pass for "nothing has arrived".
        for (int read = 0; into.position() == start && read < Tuning.BATCH; ) {
            int count = decrypt(into, Math.max(TlsBuffers.LARGEST_RECORD, into.remaining()), outputWaits);
            plain.moveTo(into);
            read += count > 0 ? count : Tuning.BATCH;
        }
        if (into.position() == start && stream == Stream.FAILED && failure != null) {
            throw failure;
        }
        return into.position() == start && stream == Stream.ENDED ? -1 : into.position() - start;
    }

    private void fail(IOException why) {
        if (stream != Stream.FAILED) {
            stream = Stream.FAILED;
            failure = why;
        }
    }

    void discard() {
        stream = Stream.DISCARDED;
        cipher.clear();
        plain.clear();
        countHandshake(-handshakeBytes);
    }

    private void countHandshake(int bytes) {
        if (bytes != 0) {
            handshakeBytes += bytes;
            account.charge(bytes);
        }
    }

    /** Reads once and decrypts every whole record. Returns how many bytes it read. */
    private int decrypt(@Nullable ByteBuffer into, int most, boolean outputWaits) {
        if ((stream != Stream.OPEN && stream != Stream.HELD) || tasks.isAwaited()) {
            return 0;
        }
        stream = Stream.OPEN;
        ByteBuffer records = shared.cipherIn().clear();
        cipher.moveTo(records);
        int count =
                fill(records.limit(Math.min(records.capacity(), records.position() + Math.min(most, Tuning.BATCH))));
        records.flip();
        try {
            int start = into == null ? 0 : into.position();
            for (int size = wholeRecord(records); size > 0 && stream == Stream.OPEN; size = wholeRecord(records)) {
                // Input that has not been handled yet will most likely be answered.
                boolean unanswered = plain.size() > 0 || (into != null && into.position() > start);
                if (size == records.remaining() && (outputWaits || unanswered) && mayEndOutput(records, size)) {
                    stream = Stream.HELD;
                } else {
                    unwrap(records, size, into);
                }
            }
            if (dry && stream == Stream.OPEN && !tasks.isAwaited()) {
                fail(failure != null ? failure : cutShort());
            }
        } catch (IOException e) {
            fail(e);
        }
        if (stream == Stream.OPEN || stream == Stream.HELD) {
            cipher.add(account, records);
        }
        return count;
    }

    /** After a write has failed, the first read that finds no more input reports that. */
    private int fill(ByteBuffer records) {
        if (!records.hasRemaining()) {
            return 0;
        }
        failure = failure == null ? writer.failure() : failure;
        try {
            int count = dry ? 0 : inner.read(records);
            dry |= count < 0 || (count == 0 && failure != null);
            return Math.max(0, count);
        } catch (IOException e) {
            dry = true;
            failure = e;
            return 0;
        }
    }

    /** The size of the next record, or 0 if it is not all there or must wait. */
    private int wholeRecord(ByteBuffer records) throws SSLException {
        if (!records.hasRemaining() || stream != Stream.OPEN || tasks.isAwaited()) {
            return 0;
        }
        int type = records.get(records.position());
        if (type < CHANGE_CIPHER_SPEC || type > APPLICATION_DATA) {
            throw new SSLException("the peer sent something that is no TLS record, such as plain text");
        }
        if (records.remaining() < HEADER) {
            return 0;
        }
        int size = HEADER + records.getChar(records.position() + 3);
        if (size > TlsBuffers.LARGEST_RECORD) {
            throw new SSLException("the peer sent a TLS record of " + size + " bytes, which is too long");
        }
        return size <= records.remaining() ? size : 0;
    }

    /** TLS 1.2 has no half-close, and some providers have none in 1.3 either. */
    private boolean mayEndOutput(ByteBuffer records, int size) {
        return established
                && (isTls13
                        ? size <= MOST_HIDDEN_ALERT && !Tls.hasHalfClose(engine)
                        : records.get(records.position()) == ALERT);
    }

    private void unwrap(ByteBuffer records, int size, @Nullable ByteBuffer into) throws IOException {
        // Bouncy Castle closes its input along with its output, and would pass off any record as the end.
        if (engine.isInboundDone() && records.get(records.position()) != ALERT) {
            throw new SSLException("the peer sent more after our close_notify, which this TLS engine cannot read");
        }
        // The JDK's engine must not see the request, or it would make no alert before it had answered.
        if (established && !isTls13 && records.get(records.position()) == HANDSHAKE && Tls.isTheJdks(engine)) {
            throw renegotiation();
        }
        boolean fits = into != null && plain.size() == 0 && into.remaining() >= size;
        ByteBuffer target = fits && into != null ? into : shared.plain().clear();
        int limit = records.limit();
        SSLEngineResult result = engine.unwrap(records.limit(records.position() + size), target);
        records.limit(limit);
        if (!fits) {
            plain.add(account, target.flip());
        }
        // Conscrypt says CLOSED of every record once our own output has ended.
        if (result.getStatus() == Status.CLOSED && engine.isInboundDone()) {
            // The engine may have its own close_notify ready. That waits until our output ends.
            stream = Stream.ENDED;
            return;
        }
        // In TLS 1.3 the engine may have a key update to answer. Before that, only a new handshake gives it work.
        if (established && !isTls13 && engine.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING) {
            throw renegotiation();
        }
        boolean served = result.getHandshakeStatus() != HandshakeStatus.NOT_HANDSHAKING && writer.serveEngine();
        if (result.bytesConsumed() == 0 && result.bytesProduced() == 0 && !served) {
            throw new SSLException("the TLS engine decrypts nothing: " + result);
        }
        noteIfEstablished();
    }

    private void noteIfEstablished() {
        if (!established && engine.getHandshakeStatus() == HandshakeStatus.NOT_HANDSHAKING) {
            established = true;
            tasks.stop();
            // Conscrypt's session may name the wrong protocol. Only suites of older versions name a key exchange.
            isTls13 = !engine.getSession().getCipherSuite().contains("_WITH_");
        }
    }

    private static SSLException renegotiation() {
        return new SSLException("the peer tried to renegotiate TLS, which is refused");
    }

    private SSLException cutShort() {
        return established
                ? new SSLException("the peer ended the stream without close_notify, so it may have been cut short")
                : new SSLHandshakeException("the peer closed during the handshake");
    }
}
