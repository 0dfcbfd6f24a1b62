package org.ae4j;

/** Called on the loop's thread before or after each poll. */
@FunctionalInterface
public interface AeSleepProc {
    /** Called whether or not the poll waits. */
    void onSleep(AeEventLoop loop);
}
