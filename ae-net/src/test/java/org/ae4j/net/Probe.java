package org.ae4j.net;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** A handler that notes what happens to it, and leaves the work to another. */
final class Probe implements AeHandler {
    final List<String> events = new CopyOnWriteArrayList<>();
    volatile AeConnection connection;
    volatile Thread thread;
    volatile Throwable cause;
    volatile long consumed;
    volatile int hangUps;

    private final AeHandler worker;
    /** The default {@code onClose} logs a cause, so most workers are not told of it. */
    private final boolean passesCause;

    Probe(AeHandler worker) {
        this(worker, false);
    }

    Probe(AeHandler worker, boolean passesCause) {
        this.worker = worker;
        this.passesCause = passesCause;
    }

    boolean isClosed() {
        return events.contains("close");
    }

    List<String> eventsAmong(String... names) {
        return events.stream().filter(List.of(names)::contains).toList();
    }

    @Override
    public void onHandshakeFailure(AeConnection c, Throwable why) {
        cause = why;
        events.add("handshakeFailure");
        worker.onHandshakeFailure(c, why);
    }

    @Override
    public void onOpen(AeConnection c) throws IOException {
        connection = c;
        thread = Thread.currentThread();
        events.add("open");
        worker.onOpen(c);
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop's thread writes.
    public void onData(AeConnection c, ByteBuffer in) throws IOException {
        if (!events.get(events.size() - 1).equals("data")) {
            events.add("data");
        }
        int start = in.position();
        worker.onData(c, in);
        consumed += in.position() - start;
    }

    @Override
    @SuppressWarnings("NonAtomicVolatileUpdate") // Only the loop's thread writes.
    public void onHangUp(AeConnection c) throws IOException {
        hangUps++;
        worker.onHangUp(c);
    }

    @Override
    public void onEnd(AeConnection c, ByteBuffer unread) throws IOException {
        events.add("end");
        worker.onEnd(c, unread);
    }

    @Override
    public void onDrain(AeConnection c) throws IOException {
        events.add("drain");
        worker.onDrain(c);
    }

    @Override
    public void onIdle(AeConnection c) throws IOException {
        events.add("idle");
        worker.onIdle(c);
    }

    @Override
    public void onShutdown(AeConnection c) throws IOException {
        events.add("shutdown");
        worker.onShutdown(c);
    }

    @Override
    public void onClose(AeConnection c, Throwable why) {
        cause = why;
        events.add("close");
        worker.onClose(c, passesCause ? why : null);
    }
}
