package org.ae4j.posix;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.Arrays;
import java.util.Optional;
import java.util.Set;

/** The systems whose constants are known. Any thread may use it. */
public enum Os {
    /** Linux. */
    LINUX,
    /** macOS. */
    MACOS,
    /** FreeBSD 12 and later. */
    FREEBSD,
    /** OpenBSD. */
    OPENBSD,
    /** illumos. Oracle Solaris has the same name in Java, but other constants, and is not supported. */
    ILLUMOS;

    /** Other CPUs differ in word size, byte order or constants. */
    private static final Set<String> CPUS = Set.of("amd64", "x86_64", "aarch64");

    /** The system that this JVM runs on; empty if it, or its CPU, is unknown. Loads nothing native. */
    public static Optional<Os> current() {
        return of(System.getProperty("os.name"), System.getProperty("os.arch"));
    }

    /** The current system, or an exception that says why a backend for {@code supported} cannot run on it. */
    public static Os require(Os... supported) throws IOException {
        return current()
                .filter(Set.of(supported)::contains)
                .orElseThrow(() -> new IOException("needs " + names(supported) + " on x86-64 or aarch64, and this is "
                        + System.getProperty("os.name") + " on " + System.getProperty("os.arch")));
    }

    /** Whether this is gVisor, a sandbox that stands in for Linux. A distribution's kernel has a longer version. */
    static boolean isGvisor() {
        String version = System.getProperty("os.version");
        return System.getProperty("os.name").equals("Linux") && (version.equals("4.4.0") || version.endsWith("gvisor"));
    }

    static boolean isArm() {
        return System.getProperty("os.arch").equals("aarch64");
    }

    static Optional<Os> of(String name, String cpu) {
        Os os = switch (name) {
            case "Linux" -> LINUX;
            case "Mac OS X" -> MACOS;
            case "FreeBSD" -> FREEBSD;
            case "OpenBSD" -> OPENBSD;
            case "SunOS" -> ILLUMOS;
            default -> null;
        };
        return CPUS.contains(cpu) ? Optional.ofNullable(os) : Optional.empty();
    }

    private static String names(Os... systems) {
        return Arrays.stream(systems).map(Os::toString).collect(joining(" or "));
    }

    /** The name as its makers write it. */
    @Override
    public String toString() {
        return switch (this) {
            case LINUX -> "Linux";
            case MACOS -> "macOS";
            case FREEBSD -> "FreeBSD";
            case OPENBSD -> "OpenBSD";
            case ILLUMOS -> "illumos";
        };
    }
}
