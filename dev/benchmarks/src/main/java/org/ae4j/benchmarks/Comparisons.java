package org.ae4j.benchmarks;

import static org.ae4j.benchmarks.Metric.CPU;
import static org.ae4j.benchmarks.Metric.HEAP;
import static org.ae4j.benchmarks.Metric.MACHINE_CPU;
import static org.ae4j.benchmarks.Metric.MEDIAN;
import static org.ae4j.benchmarks.Metric.P99;
import static org.ae4j.benchmarks.Metric.TIME;

import java.util.List;
import java.util.Set;
import org.ae4j.benchmarks.Comparison.Peer;

/** What {@code docs/performance.md} shows. Every row has a line, and a peer that beats us is not left out for that. */
final class Comparisons {
    private static final String RAW = "ae epoll";
    private static final String NET = "ae-net epoll";
    private static final String NIO = "ae-net nio";
    private static final String CODECS = "ae-netty epoll";
    private static final String JDK_TLS = NET + ", JDK";
    private static final String CONSCRYPT = NET + ", Conscrypt";

    private static final Peer NETTY = netty("");
    private static final Peer NETTY_JDK_TLS = netty(", JDK");
    private static final Peer BORINGSSL = new Peer("Netty BoringSSL", "Netty epoll, BoringSSL");
    private static final Peer NETTY_NIO = new Peer("Netty NIO", "Netty NIO");
    private static final Peer IO_URING = new Peer("Netty io_uring", "Netty io_uring.*");
    private static final Peer C = new Peer("C", "C");
    private static final Peer BEST_C = new Peer("C", "C( gathered)?");
    private static final Peer NGINX = new Peer("nginx", "nginx");

    static final List<Comparison> LINES = List.of(
            new Comparison("Raw echo, 200 connections, 64 B", "echo", RAW, C, CPU),
            new Comparison("Echo, 200 connections, 64 B", "echo", NET, NETTY, CPU),
            new Comparison("Echo, 200 connections, 64 B", "echo", NET, IO_URING, CPU),
            new Comparison("Echo, 200 connections, 64 B", "echo", NET, BEST_C, CPU),
            new Comparison("Echo on nio", "echo", NIO, NETTY_NIO, CPU),
            new Comparison("Echo on select", "backends", "ae-net select", NETTY, CPU),
            new Comparison(
                    "Raw echo, heap buffer",
                    "buffers",
                    RAW + ", heap",
                    new Peer("ae4j, direct", RAW + ", direct"),
                    CPU),
            new Comparison("Echo, Unix sockets", "unix", NET, NETTY, CPU),
            new Comparison("Echo, 1 connection", "connections-1", NET, NETTY, CPU),
            new Comparison("Echo, 9,000 connections", "connections-9000", NET, NETTY, CPU),
            new Comparison("Echo beside 9,000 idle connections", "hot", NET + ", 9000 idle", netty(", 9000 idle"), CPU),
            new Comparison("Echo, 1,531 B", "bytes-1531", NET, NETTY, CPU),
            new Comparison("Echo, 70,001 B", "bytes-70001", NET, NETTY, CPU),
            new Comparison("Echo, 1 MiB", "echo-large", NET, NETTY, CPU),
            new Comparison("Short connection, server closes", "short", NET, NETTY, CPU),
            new Comparison("Short connection, server closes", "short", NET, C, CPU),
            new Comparison("Short connection, client closes", "churn", NET, NETTY, CPU),
            new Comparison("Echo from a pool", "pool", NET, NETTY, CPU),
            new Comparison("Echo by streams, JDK 25", "streams", NET, new Peer("JDK sockets", "JDK sockets"), CPU),
            new Comparison("Pipelined Redis command", "redis", NET, new Peer("redis-server", "redis-server"), CPU),
            new Comparison("Pipelined Redis command", "redis", NET, IO_URING, CPU),
            new Comparison("Broadcast, 65,000 B, 500 clients", "broadcast", NET, NETTY, CPU),
            new Comparison("Broadcast, 100 B, 5,000 clients", "broadcast-small", NET, NETTY, CPU),
            new Comparison("File, 20,000 B", "file-small", NET, netty("(, kept open)?"), CPU),
            new Comparison("File, 20,000 B", "file-small", NET, NGINX, CPU),
            new Comparison("File, 3 MB", "file-medium", NET, NETTY, CPU),
            new Comparison("File, 3 MB, on nio", "file-medium", NIO, NETTY_NIO, CPU),
            new Comparison("File, 8 MiB", "file", NET, NETTY, CPU),
            new Comparison("File, 8 MiB", "file", NET, NGINX, CPU),
            new Comparison("File, 8 MiB: machine CPU", "file", NET, NGINX, MACHINE_CPU),
            new Comparison("Echo beside large files: p99", "mixed", NET, NETTY, P99),
            new Comparison("Those files: CPU", "mixed", NET, NETTY, CPU),
            new Comparison("Echo beside large buffers: p99", "mixed-shared", NET, NETTY, P99),
            new Comparison("Those buffers: CPU", "mixed-shared", NET, NETTY, CPU),
            new Comparison("Proxy, 64 B", "proxy-small", NET, NETTY, CPU),
            new Comparison("Proxy, 64 KiB", "proxy", NET, new Peer("HAProxy", "HAProxy.*"), CPU),
            new Comparison("TLS echo, 64 B", "tls-echo", JDK_TLS, NETTY_JDK_TLS, CPU),
            new Comparison("TLS echo, 64 B", "tls-echo", JDK_TLS, BORINGSSL, CPU),
            new Comparison("TLS echo, 16,000 B", "tls-large", JDK_TLS, NETTY_JDK_TLS, CPU),
            new Comparison("TLS echo, 16,000 B, Conscrypt", "tls-large", CONSCRYPT, BORINGSSL, CPU),
            new Comparison("TLS, 100 small writes", "tls-writes", JDK_TLS, BORINGSSL, CPU),
            new Comparison("TLS handshake", "tls-handshake", JDK_TLS, NETTY_JDK_TLS, CPU),
            new Comparison("TLS handshake, Conscrypt", "tls-handshake", CONSCRYPT, BORINGSSL, CPU),
            new Comparison("HTTP/1.1 on ae-netty, 100 B", "http1", CODECS, NETTY, CPU),
            new Comparison("HTTP/1.1 on ae-netty, pipelined", "http1-pipelined", CODECS, NETTY, CPU),
            new Comparison("HTTP/1.1 on ae-netty, 1 MiB", "http1-large", CODECS, NETTY, CPU),
            new Comparison("HTTP/2 on ae-netty", "http2", CODECS, NETTY, CPU),
            new Comparison("Raw UDP echo, 64 B", "udp", RAW, NETTY, CPU),
            new Comparison("UDP echo, 200 B", "udp-echo", NET, NETTY, CPU),
            new Comparison("UDP, runs of 24 datagrams", "udp-runs", NET, NETTY, CPU),
            new Comparison(
                    "UDP, runs of 24 datagrams",
                    "udp-runs",
                    NET,
                    new Peer("Netty segments", "Netty epoll, explicit segments"),
                    CPU),
            new Comparison("Idle raw connection: heap", "heap", RAW, NETTY, HEAP),
            new Comparison("Idle connection: heap", "heap", NET, NETTY, HEAP),
            new Comparison("Idle TLS connection: heap", "tls-heap", JDK_TLS, NETTY_JDK_TLS, HEAP),
            new Comparison("Idle ae-netty connection: heap", "heap-pipeline", CODECS, NETTY, HEAP),
            new Comparison("Dispatching an event", "dispatch", RAW, new Peer("Bare epoll", "bare epoll"), TIME),
            new Comparison("Replacing a timer, of 1,000", "timers", RAW, NETTY, TIME),
            new Comparison("Replacing a timer, of 1,000,000", "timers-million", RAW, NETTY, TIME),
            new Comparison(
                    "Replacing a timer, of 1,000,000", "timers-million", RAW, new Peer("Agrona", "Agrona"), TIME),
            new Comparison("Firing a timer, of 1,000,000", "firing", RAW, NETTY, TIME),
            new Comparison(
                    "A pass beside 1,000,000 timers",
                    "idle-timers",
                    RAW + ", 1000000 idle",
                    netty(", 1000000 idle"),
                    TIME),
            new Comparison("A timer's lateness", "lateness", RAW, NETTY, MEDIAN),
            new Comparison("A timer's lateness", "lateness", RAW, IO_URING, MEDIAN),
            new Comparison("Execute, streaming tasks", "execute", RAW, NETTY, TIME),
            new Comparison("Execute, waking the loop", "wake-up", RAW, NETTY, MEDIAN),
            new Comparison(
                    "Schedule and cancel, another thread",
                    "schedule",
                    RAW,
                    new Peer("JDK executor", "ScheduledThreadPoolExecutor"),
                    TIME),
            new Comparison("Schedule and cancel, loop's thread", "schedule-own", RAW, NETTY, TIME),
            new Comparison("JVM start to first reply", "start-up", NET, NETTY, TIME),
            new Comparison(
                    "Simulated second, 10,000 idle connections",
                    "simulation",
                    "ae-net mesh, 10000 idle",
                    new Peer("ae4j, 100 idle", "ae-net mesh, 100 idle"),
                    TIME));

    /** The second table has a ratio for each of these, at each of the sizes. */
    static final List<Comparison> SWEEP = List.of(
            new Comparison("Echo", "sweep-echo", NET, NETTY, CPU),
            new Comparison("Reply by write", "sweep-write", NET + ", direct", netty(", direct"), CPU),
            new Comparison("Reply by writeShared", "sweep-shared", NET + ", direct", netty(", direct"), CPU),
            new Comparison("Broadcast", "sweep-broadcast", NET + ", direct", netty(", direct"), CPU),
            new Comparison("File", "sweep-file", NET, NETTY, CPU),
            new Comparison("Proxy", "sweep-proxy", NET, NETTY, CPU));

    static final List<Integer> SWEEP_SIZES = List.of(1000, 300_000, 10_000_000);

    /** The rows whose targets are the closest calls get a third round. */
    static final Set<String> THREE_ROUNDS =
            Set.of("echo", "unix", "short", "file-medium", "mixed", "mixed-shared", "udp-echo", "udp-runs");

    /** It needs another JDK than the rest, so it is published only when it is named. */
    static final String ON_REQUEST = "streams";

    private Comparisons() {}

    private static Peer netty(String variant) {
        return new Peer("Netty", "Netty epoll" + variant);
    }
}
