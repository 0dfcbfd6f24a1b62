package org.ae4j.net;

import java.io.IOException;

/**
 * The cause that {@link AeHandler#onClose} gets when a connection has held too much input or output. Any thread may use
 * it.
 */
public final class AeLimitException extends IOException {
    private static final long serialVersionUID = 1;

    /** The message names the limit. A handler may throw one for a limit of its own. */
    public AeLimitException(String message) {
        super(message);
    }

    /**
     * Records no stack trace. Thousands of connections may pass a limit at once, and logging their stack traces would
     * hold up the loop.
     */
    @Override
    public synchronized Throwable fillInStackTrace() {
        return this;
    }
}
