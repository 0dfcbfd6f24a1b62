package org.ae4j.testkit.rules;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.io.UncheckedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.SocketOption;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.nio.channels.NetworkChannel;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.ae4j.AeIo;

/** What tests need from the operating system itself. Where it cannot give that, the test is skipped with the reason. */
final class Host {
    private static final Path DESCRIPTORS = Path.of("/proc/self/fd");
    private static final int LINUX_O_CLOEXEC = 0x80000;

    private Host() {}

    static boolean isLinux() {
        return System.getProperty("os.name").equals("Linux");
    }

    /** Whether this is gVisor, a sandbox that stands in for Linux and lacks parts of it. */
    static boolean isGvisor() {
        String version = System.getProperty("os.version");
        return isLinux() && (version.equals("4.4.0") || version.endsWith("gvisor"));
    }

    static boolean hasReusePort() {
        try (ServerSocketChannel socket = ServerSocketChannel.open()) {
            return socket.supportedOptions().contains(StandardSocketOptions.SO_REUSEPORT);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Windows has had Unix sockets only since 2018. */
    static boolean hasUnixSockets() {
        try {
            SocketChannel.open(StandardProtocolFamily.UNIX).close();
            return true;
        } catch (UnsupportedOperationException e) {
            return false;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** One of the JDK's extended options. Looking it up by name lets the suite run without the module jdk.net. */
    static SocketOption<?> tcpOption(String name) throws IOException {
        try (SocketChannel socket = SocketChannel.open()) {
            return socket.supportedOptions().stream()
                    .filter(option -> option.name().equals(name))
                    .findAny()
                    .orElseGet(() -> abort("this JDK lacks " + name + " on this system"));
        }
    }

    static void requireIpv6() throws IOException {
        try (ServerSocketChannel socket = ServerSocketChannel.open(StandardProtocolFamily.INET6)) {
            socket.bind(Descriptors.ANY_IPV6_PORT);
        } catch (BindException | UnsupportedOperationException e) {
            abort("this machine has no IPv6 loopback address");
        }
    }

    static int countDescriptors() throws IOException {
        return descriptors().size();
    }

    /** The descriptor under which this process has a file open. */
    static int descriptorOf(Path file) throws IOException {
        for (Path descriptor : descriptors()) {
            if (Files.isRegularFile(descriptor) && Files.isSameFile(descriptor, file)) {
                return numberOf(descriptor);
            }
        }
        return abort(DESCRIPTORS + " does not show which file a descriptor belongs to");
    }

    /** The descriptor of one of the JDK's sockets, which is known by its address. */
    static int descriptorOf(NetworkChannel socket, AeIo io) throws IOException {
        for (Path descriptor : descriptors()) {
            try {
                if (io.localAddress(numberOf(descriptor)).equals(socket.getLocalAddress())) {
                    return numberOf(descriptor);
                }
            } catch (IOException e) {
                // This descriptor is not a socket.
            }
        }
        return fail("a backend with OS descriptors must give the address of a socket that other code has opened");
    }

    /** Opens a pipe again, for reading and writing. */
    static RandomAccessFile reopen(int pipeEnd) throws IOException {
        requireLinux();
        return new RandomAccessFile(pathOf(pipeEnd).toFile(), "rw");
    }

    /** The descriptor that {@link #reopen} has added to a pipe's own two. */
    static int thirdEndOf(Pair pipe) throws IOException {
        String name = nameOf(pathOf(pipe.near()));
        for (Path descriptor : descriptors()) {
            int fd = numberOf(descriptor);
            if (fd != pipe.near() && fd != pipe.far() && name.equals(nameOf(descriptor))) {
                return fd;
            }
        }
        return abort(DESCRIPTORS + " does not show which pipe a descriptor belongs to");
    }

    /** The descriptors that belong to no file, socket or pipe, such as an epoll set or an eventfd. */
    static Set<Integer> anonymousDescriptors() throws IOException {
        Set<Integer> found = new HashSet<>();
        for (Path descriptor : descriptors()) {
            if (nameOf(descriptor).startsWith("anon_inode:")) {
                found.add(numberOf(descriptor));
            }
        }
        return found;
    }

    static boolean closesOnExec(int fd) throws IOException {
        return (flagsOf(fd) & LINUX_O_CLOEXEC) != 0;
    }

    /** The descriptor's flags, as Linux's {@code open} takes them. */
    static int flagsOf(int fd) throws IOException {
        requireLinux();
        return Files.readAllLines(Path.of("/proc/self/fdinfo/" + fd)).stream()
                .filter(line -> line.startsWith("flags:"))
                .mapToInt(line ->
                        Integer.parseInt(line.substring("flags:".length()).strip(), 8))
                .findAny()
                .orElse(0);
    }

    /** Whether any socket is a member of an IPv6 group on an interface. */
    static boolean hasJoined(InetAddress group, NetworkInterface on) throws IOException {
        Path memberships = Path.of("/proc/net/igmp6");
        assumeTrue(Files.isReadable(memberships), "this test needs Linux's " + memberships);
        String hex = HexFormat.of().formatHex(group.getAddress());
        return Files.readAllLines(memberships).stream()
                .anyMatch(line -> line.startsWith(on.getIndex() + " ") && line.contains(hex));
    }

    /**
     * Sends the calling thread a signal every 10 ms, until the result is destroyed or the thread ends. Linux offers a
     * signal first to the thread whose id it was sent to, and the JVM's handler for SIGPIPE does nothing.
     */
    static Process signalThisThread() throws IOException {
        requireLinux();
        String thread = Files.readSymbolicLink(Path.of("/proc/thread-self"))
                .getFileName()
                .toString();
        Process sender =
                new ProcessBuilder("sh", "-c", "echo; while kill -s PIPE \"$0\"; do sleep 0.01; done", thread).start();
        assumeTrue(sender.getInputStream().read() >= 0, "the shell that sends signals did not start");
        return sender;
    }

    private static List<Path> descriptors() throws IOException {
        requireLinux();
        try (Stream<Path> entries = Files.list(DESCRIPTORS)) {
            return entries.toList();
        }
    }

    /** What a descriptor refers to, or nothing if it has been closed since it was listed. */
    private static String nameOf(Path descriptor) throws IOException {
        try {
            return Files.readSymbolicLink(descriptor).toString();
        } catch (NoSuchFileException e) {
            return "";
        }
    }

    private static int numberOf(Path descriptor) {
        return Integer.parseInt(descriptor.getFileName().toString());
    }

    private static Path pathOf(int fd) {
        return DESCRIPTORS.resolve(Integer.toString(fd));
    }

    private static void requireLinux() {
        assumeTrue(isLinux() && Files.isDirectory(Path.of("/proc/thread-self")), "this test needs Linux's /proc");
    }
}
