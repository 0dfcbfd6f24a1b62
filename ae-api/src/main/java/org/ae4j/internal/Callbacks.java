package org.ae4j.internal;

import org.ae4j.AeCallbackException;
import org.ae4j.AeCallbackException.Kind;
import org.ae4j.AeErrorProc;
import org.ae4j.AeEventLoop;
import org.ae4j.shared.SlowCalls;
import org.ae4j.spi.AeDrivenLoop.Use;
import org.jspecify.annotations.Nullable;

/** Does what every call of user code needs: times it for the flight recorder, and reports what it throws. */
final class Callbacks {
    /** A callback's {@code key} is its descriptor or its timer's id. This is the key of one that has neither. */
    static final int NO_KEY = -1;

    private final AeEventLoop loop;
    private final @Nullable AeErrorProc errorProc;
    private final SlowCalls slowCalls = SlowCalls.ofCallbacks();
    private final Gate gate;
    private boolean recording;

    Callbacks(AeEventLoop loop, Gate gate, @Nullable AeErrorProc errorProc) {
        this.loop = loop;
        this.gate = gate;
        this.errorProc = errorProc;
    }

    /** Each pass calls this, so that its callbacks need not ask the recorder while nothing records. */
    void checkForRecording() {
        recording = slowCalls.isRecording();
    }

    /** Call right before a callback, and give the result to {@link #end}. */
    @Nullable
    Object begin() {
        gate.pass(Use.CALLBACK);
        return recording ? slowCalls.begin() : null;
    }

    void end(@Nullable Object timing, Kind kind, long key, Object callback) {
        if (timing != null) {
            slowCalls.endCallback(timing, kind, fd(kind, key), timerId(kind, key), callback);
        }
    }

    /** Hands an exception to the error proc, or throws it if there is none. An error is always thrown. */
    void report(Kind kind, long key, @Nullable Object clientData, Throwable thrown) {
        if (thrown instanceof Error error) {
            throw error;
        }
        AeCallbackException error =
                new AeCallbackException(kind, fd(kind, key), timerId(kind, key), clientData, thrown);
        if (errorProc == null) {
            throw error;
        }
        try {
            errorProc.onError(loop, error);
        } catch (RuntimeException | Error e) {
            if (e != error && e != thrown && e.getCause() != error) {
                e.addSuppressed(error);
            }
            throw e;
        }
    }

    private static int fd(Kind kind, long key) {
        return kind == Kind.FILE ? (int) key : NO_KEY;
    }

    private static long timerId(Kind kind, long key) {
        return kind == Kind.FILE ? NO_KEY : key;
    }
}
