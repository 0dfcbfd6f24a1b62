package org.ae4j.net;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.WRITABLE;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Function;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** One connect under way: the look-up, and then one address after another. It runs on its loop's thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the one future that the user has.
final class Dialer {
    private static final int NO_FD = -1;

    private final AeEventLoop loop;
    private final AeConnectionOptions options;
    private final AeHandler handler;
    private final CompletableFuture<AeConnection> result = new CompletableFuture<>();
    private final ArrayDeque<SocketAddress> untried = new ArrayDeque<>();
    private final Runnable onLoopClose = this::abandon;

    private @Nullable Hub hub;
    private @Nullable CompletableFuture<?> lookUp;
    private @Nullable Throwable lastFailure;
    private long deadline;
    private long timer = -1;
    private int fd = NO_FD;

    Dialer(AeEventLoop loop, AeConnectionOptions options, AeHandler handler) {
        this.loop = loop;
        this.options = options;
        this.handler = handler;
    }

    CompletableFuture<AeConnection> start(
            SocketAddress address, Duration timeout, Function<String, CompletableFuture<List<InetAddress>>> resolver) {
        deadline = loop.nanoTime() + NANOSECONDS.convert(timeout);
        onLoop(() -> begin(address, resolver));
        result.whenComplete((connection, error) -> {
            // The user may cancel from any thread.
            if (loop.inEventLoop()) {
                cleanUp();
            } else {
                onLoop(this::cleanUp);
            }
        });
        return result;
    }

    private void begin(SocketAddress address, Function<String, CompletableFuture<List<InetAddress>>> resolver) {
        if (result.isDone()) {
            return;
        }
        hub = Hub.of(loop);
        hub.addCloser(onLoopClose);
        if (!(address instanceof InetSocketAddress name && name.isUnresolved())) {
            untried.add(address);
            tryNext();
            return;
        }
        giveUpAfter(deadline - loop.nanoTime(), "looking up " + name.getHostString());
        CompletableFuture<List<InetAddress>> found = resolver.apply(name.getHostString());
        lookUp = found;
        found.whenComplete((hosts, error) -> onLoop(() -> {
            if (error == null) {
                hosts.forEach(host -> untried.add(new InetSocketAddress(host, name.getPort())));
                tryNext();
            } else {
                fail(error instanceof CompletionException && error.getCause() != null ? error.getCause() : error);
            }
        }));
    }

    private void tryNext() {
        if (result.isDone()) {
            return;
        }
        // Each address gets its share of the time, so that a silent one cannot use it all.
        long share = (deadline - loop.nanoTime()) / untried.size();
        SocketAddress address = untried.removeFirst();
        giveUpAfter(share, "connecting to " + address);
        try {
            fd = loop.io().connect(address, null, options.socketOptionsFor(address));
            loop.createFileEvent(fd, WRITABLE, (l, socket, data, mask) -> finish());
        } catch (IOException | RuntimeException e) {
            attemptFailed(e);
        }
    }

    private void finish() {
        try {
            if (result.isDone() || !loop.io().finishConnect(fd)) {
                return;
            }
        } catch (IOException e) {
            attemptFailed(e);
            return;
        }
        loop.deleteFileEvent(fd, WRITABLE);
        Connection connection = new Connection(Hub.of(loop), fd, options, handler, null);
        fd = NO_FD;
        cleanUp();
        Throwable failure;
        try {
            failure = connection.open();
        } catch (Error e) {
            fail(e);
            throw e;
        }
        if (failure != null) {
            fail(failure);
        } else if (!result.complete(connection)) {
            connection.abort();
        }
    }

    private void giveUpAfter(long nanos, String what) {
        loop.deleteTimeEvent(timer);
        timer = loop.after(
                Duration.ofNanos(nanos), () -> attemptFailed(new SocketTimeoutException("timed out " + what)));
    }

    private void attemptFailed(Throwable why) {
        closeSocket();
        if (lastFailure != null) {
            why.addSuppressed(lastFailure);
        }
        lastFailure = why;
        if (untried.isEmpty()) {
            fail(why);
        } else {
            tryNext();
        }
    }

    private void abandon() {
        fail(loopClosed());
    }

    /** Cleans up first, so that whoever waits for the future finds the socket closed. */
    private void fail(Throwable why) {
        cleanUp();
        result.completeExceptionally(why);
    }

    private void cleanUp() {
        closeSocket();
        loop.deleteTimeEvent(timer);
        if (hub != null) {
            hub.removeCloser(onLoopClose);
        }
        if (lookUp != null && result.isDone()) {
            lookUp.cancel(false);
        }
    }

    private void closeSocket() {
        if (fd != NO_FD) {
            loop.io().close(fd);
            fd = NO_FD;
        }
    }

    private void onLoop(Runnable step) {
        if (!Hub.submit(loop, step)) {
            result.completeExceptionally(loopClosed());
        }
    }

    private static SocketException loopClosed() {
        return new SocketException("connect: the loop has been shut down");
    }
}
