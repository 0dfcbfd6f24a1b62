package org.ae4j.benchmarks;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.ae4j.benchmarks.servers.Serve;

/** A contender's server, pinned to its core and ready for load. */
final class Server implements AutoCloseable {
    /** The collector that a JVM on one core picks anyway. It always compacts, so what survives is exactly what lives. */
    private static final List<String> HEAP =
            List.of("-XX:+UseSerialGC", "-Xms128m", "-Xmx1g", "-XX:MarkSweepAlwaysCompactCount=1");

    /** The JIT counts as quiet during a step of the warm-up if it takes no more CPU time than this. */
    private static final long QUIET_COMPILER_NANOS = 10_000_000;

    /** Some load, for a fraction of a second. */
    interface Step {
        void run() throws IOException, InterruptedException;
    }

    /** A contender, which of its servers, such as {@code echo} or {@code proxy}, and what that kind needs to know. */
    record Spec(String contender, String kind, List<String> settings) {
        Spec(String contender, String kind, Object... settings) {
            this(contender, kind, Stream.of(settings).map(Object::toString).toList());
        }

        boolean isJava() {
            return contender.matches("(ae|ae-net|ae-netty|Netty|JDK) .*");
        }

        List<String> javaCommand(String java, List<String> flags, String classPath, String address) {
            String[] words = contender.split(" ", 2);
            List<String> command = new ArrayList<>(List.of(java));
            command.addAll(flags);
            command.addAll(List.of("-cp", classPath, Serve.class.getName(), words[0], kind, words[1], address));
            command.addAll(settings);
            return command;
        }
    }

    final String address;
    private final Lab lab;
    private final boolean java;
    private final int quietStepsNeeded;
    private final Child child;
    private final List<Path> compilers;
    private boolean warm;

    Server(Lab lab, Spec spec, String addressKind) throws IOException, InterruptedException {
        this.lab = lab;
        java = spec.isJava();
        // One quiet step may be only the pause before the next tier, and TLS has code that turns hot late.
        quietStepsNeeded = spec.kind.equals("tls") ? 5 : 2;
        address = lab.freeAddress(addressKind);
        child = lab.startOn(
                lab.serverCore,
                java
                        ? spec.javaCommand(lab.java, lab.flags(HEAP), lab.classPath, address)
                        : NativeServers.command(lab, spec, address));
        if (java || spec.contender.startsWith("C")) {
            child.await("Ready");
        } else {
            awaitListening();
        }
        allocated(); // The first query loads classes, which no measurement should see.
        compilers = moveCompilers();
    }

    /** For a server that does not say when it is ready. */
    private void awaitListening() throws IOException, InterruptedException {
        while (process().isAlive()) {
            try {
                exchange(address, "", "");
                return;
            } catch (ConnectException notYet) {
                Thread.sleep(10);
            }
        }
        throw child.failure();
    }

    /** Sends the request on a new connection, and fails unless exactly this reply comes. */
    static void exchange(String address, String request, String reply) throws IOException {
        try (Socket socket = new Socket()) {
            socket.connect(Serve.address(address));
            socket.setSoTimeout(30_000);
            socket.getOutputStream().write(request.getBytes(US_ASCII));
            if (!reply.equals(new String(socket.getInputStream().readNBytes(reply.length()), US_ASCII))) {
                throw new IOException("the server's reply is wrong");
            }
        }
    }

    static String port(String address) {
        return address.substring(address.indexOf(':') + 1);
    }

    ProcessHandle process() {
        return child.handle();
    }

    /** Bytes so far, or NaN if it is no JVM. */
    double allocated() throws IOException {
        return java ? child.ask(Serve.ALLOCATED)[0] : Double.NaN;
    }

    double liveHeap() throws IOException {
        return child.ask(Serve.HEAP)[0];
    }

    /** Repeats the step until the JIT has gone quiet. A server that was warmed up before gets half as long. */
    void warmUp(Step step) throws IOException, InterruptedException {
        int quietSteps = 0;
        long deadline = System.nanoTime() + lab.longestWarmUp.toNanos() / (warm ? 2 : 1);
        warm = true;
        do {
            long before = compilerNanos();
            step.run();
            quietSteps = compilerNanos() - before <= QUIET_COMPILER_NANOS ? quietSteps + 1 : 0;
        } while (quietSteps < quietStepsNeeded && System.nanoTime() - deadline < 0);
        if (quietSteps == 0 && !lab.smoke) {
            System.err.print("(the JIT is still busy; raise --warm-up) ");
        }
    }

    /**
     * The CPU time of the JIT's threads so far. A measurement leaves it out, since a server that handles few requests a
     * second is still compiling after minutes, and one that has run for a day is not.
     */
    long compilerNanos() throws IOException {
        return nanosOf(compilers);
    }

    /** The CPU time of the other threads so far. */
    long cpuNanos() throws IOException {
        return nanosOf(
                threads().stream().filter(thread -> !compilers.contains(thread)).toList());
    }

    private static long nanosOf(List<Path> threads) throws IOException {
        long nanos = 0;
        for (Path thread : threads) {
            nanos +=
                    Long.parseLong(Files.readString(thread.resolve("schedstat")).split(" ", 2)[0]);
        }
        return nanos;
    }

    private List<Path> threads() throws IOException {
        try (Stream<Path> threads = Files.list(Path.of("/proc/" + process().pid() + "/task"))) {
            return threads.toList();
        }
    }

    /** Moves the JIT's threads to the load's core, or each of their slices would stall the server. Returns them. */
    private List<Path> moveCompilers() throws IOException, InterruptedException {
        List<Path> moved = new ArrayList<>();
        for (Path thread : threads()) {
            if (Files.readString(thread.resolve("comm")).contains("Compiler")) {
                String id = thread.getFileName().toString();
                try (Child taskset = lab.start(List.of("taskset", "-pc", lab.loadCore, id))) {
                    taskset.awaitSuccess();
                }
                moved.add(thread);
            }
        }
        return moved;
    }

    @Override
    public void close() {
        child.close();
    }
}
