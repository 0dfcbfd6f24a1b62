package org.ae4j;

import org.jspecify.annotations.Nullable;

/**
 * Wraps an exception that a callback threw, and says which callback it was. Any thread may use it.
 *
 * <pre>{@code
 * Ae.builder().onError((loop, error) -> {
 *     error.getCause().printStackTrace();
 *     if (error.kind() == AeCallbackException.Kind.FILE) {
 *         loop.io().close(error.fd());
 *     }
 * });
 * }</pre>
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public final class AeCallbackException extends RuntimeException {
    private static final long serialVersionUID = 1;

    /** The kinds of callback that a loop runs. Any thread may use them. */
    public enum Kind {
        /**
         * An {@link AeFileProc}. If one throws, the loop stops watching the directions that it was called for, unless
         * the proc had closed the descriptor with {@link AeIo#close} or registered another proc object for them. Each
         * evaluation of {@code this::method} makes a new object.
         */
        FILE,
        /** An {@link AeTimeProc}. One that throws ends its timer. */
        TIMER,
        /** An {@link AeEventFinalizerProc}. */
        FINALIZER,
        /** The before-sleep proc. It stays installed if it throws. */
        BEFORE_SLEEP,
        /** The after-sleep proc. It stays installed if it throws. */
        AFTER_SLEEP,
        /** A task given to {@link AeEventLoop#execute}. */
        TASK,
        /** An action given to {@link AeEventLoop#beforeNextSleep} or {@link AeEventLoop#flushBeforeSleep}. */
        ACTION,
        /** An action given to {@link AeEventLoop#onClose}. */
        CLOSE_ACTION
    }

    private final Kind kind;
    private final int fd;
    private final long timerId;
    private final transient @Nullable Object clientData;

    /** Takes -1 for an {@code fd} or a {@code timerId} that does not apply. */
    public AeCallbackException(Kind kind, int fd, long timerId, @Nullable Object clientData, Throwable cause) {
        super(
                kind + " callback" + (fd >= 0 ? " of fd " + fd : "") + (timerId >= 0 ? " of timer " + timerId : "")
                        + " threw " + cause,
                cause);
        this.kind = kind;
        this.fd = fd;
        this.timerId = timerId;
        this.clientData = clientData;
    }

    /** The kind of callback that threw. */
    public Kind kind() {
        return kind;
    }

    /** A file proc's descriptor, which the loop leaves open; otherwise -1. */
    public int fd() {
        return fd;
    }

    /** A time proc's or a finalizer's timer; otherwise -1. */
    public long timerId() {
        return timerId;
    }

    /** The client data that the callback was given, if any. */
    public @Nullable Object clientData() {
        return clientData;
    }
}
