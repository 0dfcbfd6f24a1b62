package org.ae4j.net;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;

/** Looks up host names with the JDK's blocking resolver, on a few threads that end when idle. */
final class Resolver {
    private static final int THREADS = 8;
    private static final ThreadPoolExecutor POOL =
            new ThreadPoolExecutor(THREADS, THREADS, 1, SECONDS, new LinkedBlockingQueue<>(), task -> {
                Thread thread = new Thread(task, "ae-resolver");
                thread.setDaemon(true);
                return thread;
            });

    static {
        POOL.allowCoreThreadTimeOut(true);
    }

    private Resolver() {}

    /** A look-up that is cancelled before it starts is skipped. */
    static CompletableFuture<List<InetAddress>> lookUp(String host) {
        return CompletableFuture.supplyAsync(
                () -> {
                    try {
                        return List.of(InetAddress.getAllByName(host));
                    } catch (UnknownHostException e) {
                        throw new CompletionException(e);
                    }
                },
                POOL);
    }
}
