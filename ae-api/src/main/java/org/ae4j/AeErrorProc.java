package org.ae4j;

/** Receives what a callback threw, on the thread that called it. An {@link Error} is never caught for it. */
@FunctionalInterface
public interface AeErrorProc {
    /** The loop carries on once this returns. What it throws comes out of the loop method that made the call. */
    void onError(AeEventLoop loop, AeCallbackException error);
}
