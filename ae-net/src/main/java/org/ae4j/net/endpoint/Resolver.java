package org.ae4j.net.endpoint;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.IDN;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Consumer;
import org.ae4j.net.buffer.Tuning;
import org.jspecify.annotations.Nullable;

/**
 * Looks up host names off the loop. A look-up blocks and cannot be cancelled, so each name that is being looked up has a
 * thread of its own, and everybody who wants that name shares it. Any thread may call it.
 */
public final class Resolver {
    /** A look-up that blocks. */
    public interface LookUp {
        /** Returns at least one address, or throws. */
        List<InetAddress> addressesOf(String host) throws UnknownHostException;
    }

    /** The JDK's resolver. */
    public static final Resolver SYSTEM = new Resolver(host -> List.of(InetAddress.getAllByName(host)));

    private final LookUp lookUp;
    private final Executor threads =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, SECONDS, new SynchronousQueue<>(), task -> {
                Thread thread = new Thread(task, "ae-resolver");
                thread.setDaemon(true);
                return thread;
            });
    /** The futures that wait for each name, whether its look-up is under way or waits for a thread. */
    private final Map<String, Set<CompletableFuture<List<InetAddress>>>> askers = new HashMap<>();

    private final Set<String> waitingForThread = new LinkedHashSet<>();
    private int running;

    /** Creates a resolver that calls this look-up on threads of its own. */
    public Resolver(LookUp lookUp) {
        this.lookUp = lookUp;
    }

    /** An international name in the form that DNS knows. The JDK's resolver does not convert it. */
    static String toAscii(String host) throws UnknownHostException {
        // An IPv6 address is no name, whatever its interface is called.
        if (host.contains(":") || host.chars().allMatch(c -> c < 0x80)) {
            return host;
        }
        try {
            String ascii = IDN.toASCII(host, IDN.ALLOW_UNASSIGNED);
            if (ascii.isEmpty()) {
                throw new IllegalArgumentException("it has no visible character");
            }
            return ascii;
        } catch (IllegalArgumentException e) {
            UnknownHostException invalid =
                    new UnknownHostException(host + " is not a valid international name: " + e.getMessage());
            invalid.initCause(e);
            throw invalid;
        }
    }

    /**
     * Starts a look-up of the host, or joins one under way. Cancelling the result does not affect others who asked for
     * the name.
     */
    @SuppressWarnings("FutureReturnValueIgnored") // Withdrawing cannot fail.
    synchronized CompletableFuture<List<InetAddress>> resolve(String host) {
        // An IPv6 address may name an interface, whose case matters.
        String name = host.contains("%") ? host : host.toLowerCase(Locale.ROOT);
        if (!askers.containsKey(name)) {
            if (running < Tuning.MOST_LOOK_UPS) {
                threads.execute(this::work);
                running++;
            }
            askers.put(name, new LinkedHashSet<>());
            waitingForThread.add(name);
        }
        CompletableFuture<List<InetAddress>> answer = new CompletableFuture<>();
        requireNonNull(askers.get(name)).add(answer);
        answer.whenComplete((addresses, error) -> withdraw(name, answer));
        return answer;
    }

    @SuppressWarnings("CollectionUndefinedEquality") // Each future is its own asker.
    private synchronized void withdraw(String name, CompletableFuture<List<InetAddress>> answer) {
        Set<CompletableFuture<List<InetAddress>>> others = askers.get(name);
        if (others != null && others.remove(answer) && others.isEmpty() && waitingForThread.remove(name)) {
            askers.remove(name);
        }
    }

    private void work() {
        for (String name = nextName(); name != null; name = nextName()) {
            Consumer<CompletableFuture<List<InetAddress>>> outcome;
            try {
                List<InetAddress> addresses = lookUp.addressesOf(name);
                outcome = answer -> answer.complete(addresses);
            } catch (UnknownHostException | RuntimeException | Error e) {
                outcome = answer -> answer.completeExceptionally(e);
            }
            takeAskers(name).forEach(outcome);
        }
    }

    /**
     * Takes the next name that waits for a thread. If there is none, it returns null and stops counting the calling
     * thread as running.
     */
    private synchronized @Nullable String nextName() {
        String name = waitingForThread.stream().findFirst().orElse(null);
        if (!waitingForThread.remove(name)) {
            running--;
        }
        return name;
    }

    private synchronized Set<CompletableFuture<List<InetAddress>>> takeAskers(String name) {
        return requireNonNull(askers.remove(name));
    }
}
