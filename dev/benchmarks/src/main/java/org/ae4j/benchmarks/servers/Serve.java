package org.ae4j.benchmarks.servers;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.Arrays;
import java.util.List;

/**
 * The plain {@code main} of every Java server, ours and Netty's: {@code Serve ae|ae-net|ae-netty|Netty|JDK KIND BACKEND ADDRESS
 * [SETTING...]}. It prints "Ready", and then, on the main thread, answers each query on stdin with a number until stdin ends.
 */
public final class Serve {
    /** Asks how many bytes the server's threads have allocated. */
    public static final char ALLOCATED = 'a';

    /** Asks how many bytes of heap survive a collection. */
    public static final char HEAP = 'h';

    private Serve() {}

    /** Runs one server. */
    public static void main(String[] args) throws IOException {
        // Netty's threads would keep a server that has failed alive.
        Thread.setDefaultUncaughtExceptionHandler(new Exit());
        List<String> settings = Arrays.asList(args).subList(4, args.length);
        if (args[0].equals("Netty")) {
            NettyServers.start(args[1], args[2], address(args[3]), settings);
        } else if (args[0].equals("JDK")) {
            BlockingEcho.startOnJdk(address(args[3]));
        } else if (args[0].equals("ae-netty")) {
            Codecs.startOnAe(args[1], args[2], address(args[3]), settings);
        } else {
            AeServers.start(args[0].equals("ae-net"), args[1], args[2], address(args[3]), settings);
        }
        System.out.println("Ready");
        for (int query = System.in.read(); query >= 0; query = System.in.read()) {
            System.out.println(query == HEAP ? liveHeap() : allocated());
        }
        System.exit(0);
    }

    /** Reads {@code tcp:PORT}, {@code udp:PORT} or {@code unix:PATH}. */
    public static SocketAddress address(String text) {
        String place = text.substring(text.indexOf(':') + 1);
        return text.startsWith("unix:")
                ? UnixDomainSocketAddress.of(place)
                : new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(place));
    }

    private static long liveHeap() {
        System.gc();
        System.gc(); // What the first one queued for cleaning.
        return ManagementFactory.getMemoryPoolMXBeans().stream()
                .map(pool -> pool.getCollectionUsage())
                .mapToLong(usage -> usage == null ? 0 : usage.getUsed())
                .sum();
    }

    private static long allocated() {
        ThreadMXBean threads = ManagementFactory.getPlatformMXBean(ThreadMXBean.class);
        long self = Thread.currentThread().getId();
        return Arrays.stream(threads.getAllThreadIds())
                .filter(id -> id != self)
                .map(threads::getThreadAllocatedBytes)
                .sum();
    }

    /** Not a lambda, whose first use would add to everybody's start-up. */
    private static final class Exit implements Thread.UncaughtExceptionHandler {
        @Override
        public void uncaughtException(Thread thread, Throwable failure) {
            failure.printStackTrace(System.err);
            System.exit(1);
        }
    }
}
