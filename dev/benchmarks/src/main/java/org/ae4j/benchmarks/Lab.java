package org.ae4j.benchmarks;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Where trials run: the JVM under test and its flags, two cores, the C programs and a scratch directory. */
final class Lab {
    /** For every measured JVM, ours and the peers', except at start-up. They are what Netty needs to be at its best. */
    private static final List<String> FLAGS = List.of(
            "--enable-native-access=ALL-UNNAMED",
            "--add-opens=java.base/java.nio=ALL-UNNAMED",
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
            "-Dio.netty.noUnsafe=false",
            "-Dio.netty.tryReflectionSetAccessible=true",
            "-Dio.netty.leakDetection.level=disabled",
            "-Dio.netty.buffer.checkAccessible=false",
            "-Dio.netty.buffer.checkBounds=false",
            // Or those who allocate would pay for page faults that a long-lived server has behind it.
            "-XX:+AlwaysPreTouch");

    final String java;
    final String classPath;
    final boolean smoke;
    final Duration longestWarmUp;
    final List<String> extraFlags;
    final String serverCore;
    final String loadCore;
    final Servers servers;
    private final Path directory;

    Lab(String java, List<String> extraFlags, List<String> cores, boolean smoke) throws IOException {
        this.java = java;
        this.classPath = System.getProperty("java.class.path");
        this.extraFlags = extraFlags;
        this.smoke = smoke;
        longestWarmUp = Duration.ZERO;
        serverCore = cores.get(0);
        loadCore = cores.get(1);
        servers = new Servers();
        directory = Files.createTempDirectory("ae-bench");
        Runtime.getRuntime().addShutdownHook(new Thread(this::cleanUp));
    }

    private Lab(Lab lab, String classPath, Duration longestWarmUp) {
        this.classPath = classPath;
        java = lab.java;
        extraFlags = lab.extraFlags;
        smoke = lab.smoke;
        this.longestWarmUp = longestWarmUp;
        serverCore = lab.serverCore;
        loadCore = lab.loadCore;
        servers = lab.servers;
        directory = lab.directory;
    }

    /** The same lab, whose measured JVMs load another build. */
    Lab using(String otherClassPath) {
        return new Lab(this, otherClassPath, longestWarmUp);
    }

    /** The same lab, with another limit on a warm-up. A smoke run has none to speak of. */
    Lab warmingUpFor(double seconds) {
        return new Lab(this, classPath, Duration.ofMillis(smoke ? 0 : (long) (seconds * 1000)));
    }

    /** Those that every JVM gets, then those given here, then the user's. */
    List<String> flags(List<String> heap) {
        return Stream.of(FLAGS, heap, extraFlags).flatMap(List::stream).toList();
    }

    Child start(List<String> command) throws IOException {
        return new Child(directory, command);
    }

    Child startOn(String core, List<String> command) throws IOException {
        List<String> pinned = new ArrayList<>(List.of("taskset", "-c", core));
        pinned.addAll(command);
        return start(pinned);
    }

    /** The path of one of the C programs, compiled on first use. */
    String program(String name) throws IOException, InterruptedException {
        Path binary = directory.resolve(name);
        if (!Files.exists(binary)) {
            Path source = root().resolve("dev/benchmarks/src/main/c/" + name + ".c");
            List<String> command = List.of("cc", "-O2", source.toString(), "-o", binary.toString(), "-lm");
            try (Child cc = start(name.startsWith("tls") ? Rows.and(command, "-lssl", "-lcrypto") : command)) {
                cc.awaitSuccess();
            }
        }
        return binary.toString();
    }

    /** A file of so many random bytes, written on first use. */
    Path randomFile(int size) throws IOException {
        Path file = directory.resolve("random-" + size);
        if (!Files.exists(file)) {
            byte[] bytes = new byte[size];
            new SplittableRandom(size).nextBytes(bytes);
            Files.write(file, bytes);
        }
        return file;
    }

    /** The repository's top directory. */
    static Path root() {
        return Path.of(System.getProperty("bench.root"));
    }

    String directory() {
        return directory.toString();
    }

    /** An address of the kind (tcp, udp or unix) that is free now. */
    String freeAddress(String kind) throws IOException {
        if (kind.equals("unix")) {
            Path socket = Files.createTempFile(directory, "socket", "");
            Files.delete(socket);
            return "unix:" + socket;
        }
        try (ServerSocket probe = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            return kind + ":" + probe.getLocalPort();
        }
    }

    /** The hardware, the kernel and the JVM. */
    String describe() throws IOException {
        try (Child cpu = start(List.of("env", "LC_ALL=C", "lscpu"));
                Child jvm = start(List.of(java, "--version"))) {
            return "%s, %d %s cores; %s %s; %s"
                    .formatted(
                            cpu.await("Model name:").replace("Model name:", "").strip(),
                            Runtime.getRuntime().availableProcessors(),
                            System.getProperty("os.arch"),
                            System.getProperty("os.name"),
                            System.getProperty("os.version"),
                            jvm.await("Runtime Environment"));
        }
    }

    private void cleanUp() {
        ProcessHandle.current().descendants().forEach(ProcessHandle::destroyForcibly);
        File[] files = directory.toFile().listFiles();
        if (files != null) {
            Stream.of(files).forEach(File::delete);
        }
        directory.toFile().delete();
    }
}
