package org.ae4j.internal;

import jdk.jfr.Category;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.FlightRecorder;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Threshold;
import org.ae4j.AeCallbackException.Kind;
import org.jspecify.annotations.Nullable;

/** Times one loop's callbacks for the flight recorder. No other class names {@code jdk.jfr}, which may be absent. */
final class SlowCallbacks {
    /** Reused, so that a recording makes no garbage either. Null while a callback has it. */
    private @Nullable SlowCallback spare;

    boolean isRecording() {
        // Loading an event class is slow, so it waits until the recorder has started.
        return FlightRecorder.isInitialized() && spare().isEnabled();
    }

    Object begin() {
        SlowCallback event = spare();
        spare = null;
        event.begin();
        return event;
    }

    void end(Object timing, Kind kind, int fd, long timerId, Class<?> callbackClass) {
        SlowCallback event = (SlowCallback) timing;
        event.end();
        if (event.shouldCommit()) {
            event.kind = kind.name();
            event.fd = fd;
            event.timerId = timerId;
            event.callbackClass = callbackClass;
            event.commit();
        }
        spare = event;
    }

    private SlowCallback spare() {
        if (spare == null) {
            spare = new SlowCallback();
        }
        return spare;
    }

    @Name("org.ae4j.SlowCallback")
    @Label("Slow Callback")
    @Description("A callback kept its event loop from everything else")
    @Category("ae4j")
    @Threshold("10 ms")
    @StackTrace(false)
    static final class SlowCallback extends Event {
        @Label("Kind")
        @Nullable
        String kind;

        @Label("Descriptor")
        int fd;

        @Label("Timer Id")
        long timerId;

        @Label("Callback Class")
        @Nullable
        Class<?> callbackClass;
    }
}
