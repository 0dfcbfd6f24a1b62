package org.ae4j.net.endpoint;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NoRouteToHostException;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.buffer.LoopFuture;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.net.stream.Connection;
import org.jspecify.annotations.Nullable;

/** One connect under way: the look-up, and then attempts that overlap as in RFC 8305. It runs on its loop's thread. */
@SuppressWarnings("FutureReturnValueIgnored") // Every outcome goes to the one future that the user has.
public final class Dialer implements Attempt.Outcome {
    private final AeEventLoop loop;
    private final SocketAddress address;
    private final Duration timeout;
    private final Options options;
    private final AeHandler handler;
    private final CompletableFuture<AeConnection> result;
    private final ArrayDeque<SocketAddress> untried = new ArrayDeque<>();
    private final List<Attempt> attempts = new ArrayList<>();
    private final List<Throwable> failures = new ArrayList<>();
    private final Runnable abandon = this::abandon;

    private @Nullable Site site;
    private @Nullable CompletableFuture<?> lookUp;
    /** The connection, from when its socket has connected until its TLS handshake has ended. */
    private @Nullable Connection opening;

    private Deadline deadline;
    private long deadlineTimer = -1;
    private long nextTimer = -1;

    private Dialer(AeEventLoop loop, SocketAddress address, Duration timeout, Options options, AeHandler handler) {
        this.loop = loop;
        this.result = new LoopFuture<>(loop);
        this.address = address;
        this.timeout = timeout;
        this.deadline = Deadline.after(loop, "the connect time-out", timeout);
        this.options = options;
        this.handler = handler;
    }

    /** Starts a connect. Any thread may call it. */
    public static CompletableFuture<AeConnection> connect(
            AeEventLoop loop,
            SocketAddress address,
            Duration timeout,
            Options options,
            AeHandler handler,
            Resolver resolver) {
        Dialer dialer = new Dialer(loop, address, timeout, options, handler);
        dialer.onLoop(() -> dialer.begin(resolver));
        dialer.result.whenComplete((connection, error) -> {
            // The user may cancel from any thread.
            if (loop.inEventLoop()) {
                dialer.cleanUp();
            } else {
                Site.submit(loop, dialer::cleanUp);
            }
        });
        return dialer.result;
    }

    @Override
    public void connected(int fd, SocketAddress remote) {
        cancelAttempts();
        if (result.isDone()) {
            loop.io().close(fd);
            return;
        }
        guarded(() -> {
            Connection connection =
                    Site.of(loop).adopt(fd, null, remote, options, handler, new Dialled(address, this::opened));
            opening = connection;
            connection.open(options.tls());
        });
    }

    @Override
    public void failed(Attempt attempt, Exception why) {
        attempts.remove(attempt);
        failures.add(why);
        if (attempts.isEmpty() && untried.isEmpty()) {
            Throwable furthest = Collections.max(failures, Comparator.comparingInt(Dialer::reach));
            failures.remove(furthest);
            fail(furthest);
        } else {
            // A timer avoids deep recursion, since a name may have hundreds of addresses that all fail at once.
            tryNextAfter(Duration.ZERO);
        }
    }

    private void opened(AeConnection connection, @Nullable Throwable failure) {
        opening = null;
        cleanUp();
        if (failure != null) {
            fail(failure);
        } else if (!result.complete(connection)) {
            connection.abort();
        }
    }

    private void begin(Resolver resolver) {
        site = Site.of(loop);
        if (site.outgoing().isShut()) {
            abandon();
            return;
        }
        site.outgoing().closers().add(abandon);
        // The time-out restarts here, so that a busy loop's delay in starting the connect does not count against the
        // peer.
        deadline = Deadline.after(loop, "the connect time-out", timeout);
        deadlineTimer = loop.after(deadline.timeLeft(), this::timeOut);
        if (!(address instanceof InetSocketAddress name && name.isUnresolved())) {
            untried.add(address);
            tryNext();
            return;
        }
        String host;
        try {
            host = Resolver.toAscii(name.getHostString());
            List<InetAddress> known = loop.io().lookUp(host);
            if (!known.isEmpty()) {
                tryAll(known, name.getPort());
                return;
            }
        } catch (IOException e) {
            fail(e);
            return;
        }
        CompletableFuture<List<InetAddress>> found = resolver.resolve(host);
        lookUp = found;
        found.whenComplete((hosts, error) -> onLoop(() -> {
            if (error == null) {
                tryAll(hosts, name.getPort());
            } else {
                fail(error);
            }
        }));
    }

    private void tryAll(List<InetAddress> hosts, int port) {
        alternateFamilies(hosts).forEach(host -> untried.add(new InetSocketAddress(host, port)));
        tryNext();
    }

    private void tryNext() {
        if (untried.isEmpty()) {
            return;
        }
        // A short time-out is shared out, so that every address is tried within it.
        long share = deadline.timeLeft().toNanos() / untried.size();
        Attempt attempt = new Attempt(loop, untried.removeFirst(), options, this);
        attempts.add(attempt);
        tryNextAfter(Duration.ofNanos(Math.min(share, Tuning.HEAD_START)));
        attempt.start();
    }

    private void tryNextAfter(Duration delay) {
        loop.deleteTimeEvent(nextTimer);
        if (!untried.isEmpty()) {
            nextTimer = loop.after(delay, () -> guarded(this::tryNext));
        }
    }

    /** Fails the connect, unless an attempt turns out to have succeeded while the loop was too busy to notice. */
    private void timeOut() {
        for (Attempt attempt : List.copyOf(attempts)) {
            attempt.look();
        }
        String doing = opening != null
                ? "in the TLS handshake with " + address
                : lookUp != null && !lookUp.isDone()
                        ? "looking up " + ((InetSocketAddress) address).getHostString()
                        : "connecting to "
                                + (attempts.isEmpty()
                                        ? address
                                        : attempts.stream()
                                                .map(Attempt::toString)
                                                .collect(joining(" and ")));
        if (!result.isDone()) {
            fail(new SocketTimeoutException("timed out " + doing));
        }
    }

    private void abandon() {
        fail(Site.shutDown("connect"));
    }

    /** Cleans up first, so that whoever waits for the future finds the sockets closed. */
    private void fail(Throwable why) {
        cleanUp();
        failures.forEach(why::addSuppressed);
        failures.clear();
        result.completeExceptionally(why);
    }

    private void cancelAttempts() {
        attempts.forEach(Attempt::cancel);
        attempts.clear();
        untried.clear();
        loop.deleteTimeEvent(nextTimer);
    }

    private void cleanUp() {
        cancelAttempts();
        if (opening != null) {
            opening.abort();
            opening = null;
        }
        loop.deleteTimeEvent(deadlineTimer);
        if (site != null) {
            site.outgoing().closers().remove(abandon);
        }
        if (lookUp != null && result.isDone()) {
            lookUp.cancel(false);
        }
    }

    private void onLoop(Runnable step) {
        boolean accepted = Site.submit(loop, () -> {
            if (!result.isDone()) {
                guarded(step);
            }
        });
        if (!accepted) {
            result.completeExceptionally(Site.shutDown("connect"));
        }
    }

    /** Whatever a step throws fails the future, so that it never hangs. An error then goes on to the loop. */
    private void guarded(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException e) {
            fail(e);
        } catch (Error e) {
            fail(e);
            throw e;
        }
    }

    /** How far a failed attempt came. One that could not leave this host, as without IPv6, says nothing of the server. */
    private static int reach(Throwable failure) {
        return failure instanceof ConnectException ? 2 : failure instanceof NoRouteToHostException ? 1 : 0;
    }

    /**
     * Alternates IPv6 and IPv4, keeping the resolver's order within each, so that a broken family delays the connect
     * only once.
     */
    private static List<InetAddress> alternateFamilies(List<InetAddress> hosts) {
        Class<?> preferred = hosts.get(0).getClass();
        ArrayDeque<InetAddress> first = new ArrayDeque<>();
        ArrayDeque<InetAddress> second = new ArrayDeque<>();
        hosts.forEach(host -> (host.getClass() == preferred ? first : second).add(host));
        List<InetAddress> ordered = new ArrayList<>();
        while (ordered.size() < hosts.size()) {
            boolean firstsTurn = second.isEmpty() || (ordered.size() % 2 == 0 && !first.isEmpty());
            ordered.add((firstsTurn ? first : second).removeFirst());
        }
        return ordered;
    }
}
