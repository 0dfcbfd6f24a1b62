package org.ae4j.internal;

import static java.net.StandardSocketOptions.IP_MULTICAST_IF;
import static java.net.StandardSocketOptions.IP_MULTICAST_LOOP;
import static java.net.StandardSocketOptions.IP_MULTICAST_TTL;
import static java.net.StandardSocketOptions.IP_TOS;
import static java.net.StandardSocketOptions.SO_BROADCAST;
import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.net.StandardSocketOptions.SO_LINGER;
import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_REUSEADDR;
import static java.net.StandardSocketOptions.SO_REUSEPORT;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.Objects.requireNonNull;
import static org.ae4j.internal.FileEvents.BOTH;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.UnixDomainSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.AeIo;
import org.ae4j.spi.AeDrivenLoop.Use;
import org.jspecify.annotations.Nullable;

/** A backend's I/O behind the checks of thread and argument that are the same for every backend. */
final class CheckedIo implements AeIo {
    private static final Set<SocketOption<?>> OPTIONS = Set.of(
            SO_REUSEADDR,
            SO_REUSEPORT,
            SO_KEEPALIVE,
            SO_SNDBUF,
            SO_RCVBUF,
            SO_LINGER,
            SO_BROADCAST,
            TCP_NODELAY,
            IP_TOS,
            IP_MULTICAST_IF,
            IP_MULTICAST_TTL,
            IP_MULTICAST_LOOP);

    /** These options are matched by name, because their module, jdk.net, may be absent. */
    private static final Set<String> EXTENDED =
            Set.of("TCP_KEEPIDLE", "TCP_KEEPINTERVAL", "TCP_KEEPCOUNT", "SO_PEERCRED");

    /** The most that Linux takes in one call. */
    private static final int MOST_DATAGRAMS = 1024;

    private final AeIo io;
    private final Ownership ownership;
    private final FileEvents files;

    CheckedIo(AeIo io, Ownership ownership, FileEvents files) {
        this.io = io;
        this.ownership = ownership;
        this.files = files;
    }

    @Override
    public boolean usesOsDescriptors() {
        return io.usesOsDescriptors();
    }

    @Override
    public int listen(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException {
        return open().listen(resolved("listen", address), backlog, checked(options));
    }

    @Override
    public int accept(int fd) throws IOException {
        return on("accept", fd).accept(fd);
    }

    @Override
    public int accept(int fd, Consumer<SocketAddress> peer) throws IOException {
        return on("accept", fd).accept(fd, requireNonNull(peer, "peer"));
    }

    @Override
    public int connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        return open().connect(
                        resolved("connect", remote), local == null ? null : resolved("bind", local), checked(options));
    }

    @Override
    public boolean finishConnect(int fd) throws IOException {
        return on("connect", fd).finishConnect(fd);
    }

    @Override
    public int read(int fd, ByteBuffer into) throws IOException {
        return on("read", fd).read(fd, writable(into));
    }

    @Override
    public int write(int fd, ByteBuffer from) throws IOException {
        return on("write", fd).write(fd, from);
    }

    @Override
    public long write(int fd, ByteBuffer[] from, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, from.length);
        for (int i = offset; i < offset + length; i++) {
            requireNonNull(from[i], "buffer");
        }
        return on("write", fd).write(fd, from, offset, length);
    }

    @Override
    public int openFile(Path file) throws IOException {
        AeIo usable = open();
        // Opening a FIFO would block, and opening a device can have side effects.
        if (!Files.readAttributes(file, BasicFileAttributes.class).isRegularFile()) {
            throw new FileSystemException(file.toString(), null, "not a regular file");
        }
        return usable.openFile(file);
    }

    @Override
    public int memoryFile(ByteBuffer content) throws IOException {
        return open().memoryFile(requireNonNull(content, "content"));
    }

    @Override
    public int readFile(int file, long position, ByteBuffer into) throws IOException {
        if (position < 0) {
            throw new IllegalArgumentException("position " + position + " must not be negative");
        }
        return on("readFile", file).readFile(file, position, writable(into));
    }

    @Override
    public long sendFile(int fd, ByteBuffer head, int file, long position, long count) throws IOException {
        if (position < 0 || count < 0) {
            throw new IllegalArgumentException(
                    "position " + position + " and count " + count + " must not be negative");
        }
        on("sendFile", file);
        return on("sendFile", fd).sendFile(fd, requireNonNull(head, "head"), file, position, count);
    }

    @Override
    public int transfer(int from, int to, ByteBuffer rest) throws IOException {
        on("transfer", to);
        return on("transfer", from).transfer(from, to, writable(rest));
    }

    @Override
    public void joinGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        forGroup("joinGroup", fd, group).joinGroup(fd, group, requireNonNull(on, "on"));
    }

    @Override
    public void leaveGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        forGroup("leaveGroup", fd, group).leaveGroup(fd, group, requireNonNull(on, "on"));
    }

    @Override
    public int adopt(int fd, boolean listening) throws IOException {
        return on("adopt", fd).adopt(fd, listening);
    }

    @Override
    public List<InetAddress> lookUp(String host) throws IOException {
        return open().lookUp(requireNonNull(host, "host"));
    }

    @Override
    public void noteCaught(Exception thrown) {
        io.noteCaught(requireNonNull(thrown, "thrown"));
    }

    @Override
    public void shutdownOutput(int fd) throws IOException {
        on("shutdown", fd).shutdownOutput(fd);
    }

    @Override
    public int unacknowledged(int fd) throws IOException {
        return on("unacknowledged", fd).unacknowledged(fd);
    }

    @Override
    public int[] pipe() throws IOException {
        return open().pipe();
    }

    @Override
    public int[] socketPair() throws IOException {
        return open().socketPair();
    }

    @Override
    public int bindDatagram(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        return open().bindDatagram(internet("bind", local), checked(options));
    }

    @Override
    public void connectDatagram(int fd, SocketAddress remote) throws IOException {
        on("connect", fd).connectDatagram(fd, internet("connect", remote));
    }

    @Override
    public boolean send(int fd, ByteBuffer from) throws IOException {
        return on("send", fd).send(fd, from);
    }

    @Override
    public boolean send(int fd, ByteBuffer from, SocketAddress to) throws IOException {
        return on("send", fd).send(fd, from, internet("send", to));
    }

    @Override
    public int receive(int fd, ByteBuffer into) throws IOException {
        return on("receive", fd).receive(fd, writable(into));
    }

    @Override
    public @Nullable SocketAddress receiveFrom(int fd, ByteBuffer into) throws IOException {
        return on("receive", fd).receiveFrom(fd, writable(into));
    }

    @Override
    public int sendMany(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int offset, int count)
            throws IOException {
        AeIo usable = on("send", fd);
        Objects.checkFromIndexSize(offset, count, Math.min(lengths.length, to.length));
        if (count == 0) {
            return 0;
        }
        internet("send", to[offset]);
        // A bad address ends the batch, and is thrown once it comes first. The bound keeps a long queue's cost linear.
        int good = 1;
        while (good < Math.min(count, MOST_DATAGRAMS)
                && to[offset + good] instanceof InetSocketAddress next
                && !next.isUnresolved()) {
            good++;
        }
        return usable.sendMany(fd, from, lengths, to, offset, good);
    }

    @Override
    public int receiveMany(int fd, ByteBuffer into, int[] lengths, SocketAddress[] senders) throws IOException {
        require(
                lengths.length > 0 && lengths.length == senders.length,
                "lengths and senders must be equally long, and not empty");
        return on("receive", fd).receiveMany(fd, writable(into), lengths, senders);
    }

    @Override
    public <T> void setOption(int fd, SocketOption<T> option, T value) throws IOException {
        check(option, value);
        on("setOption", fd).setOption(fd, option, value);
    }

    @Override
    public <T> T getOption(int fd, SocketOption<T> option) throws IOException {
        checkListed(option);
        return on("getOption", fd).getOption(fd, option);
    }

    @Override
    public SocketAddress localAddress(int fd) throws IOException {
        return on("localAddress", fd).localAddress(fd);
    }

    @Override
    public SocketAddress remoteAddress(int fd) throws IOException {
        return on("remoteAddress", fd).remoteAddress(fd);
    }

    @Override
    public int await(int fd, int mask, long millis) throws IOException {
        if (mask == 0 || (mask & ~BOTH) != 0) {
            throw new IllegalArgumentException("mask " + mask + " must be READABLE, WRITABLE or both");
        }
        if (Thread.currentThread().isInterrupted()) {
            throw new InterruptedIOException("await: the thread was interrupted");
        }
        return on("await", fd).await(fd, mask, millis);
    }

    @Override
    public void close(int fd) {
        ownership.checkNotOwnedByAnother();
        if (fd >= 0) {
            files.closing(fd);
            io.close(fd);
        }
    }

    private AeIo open() {
        ownership.checkUsable(Use.LOOK);
        return io;
    }

    private AeIo on(String operation, int fd) throws IOException {
        AeIo usable = open();
        if (fd < 0) {
            throw new IOException(operation + ": fd " + fd + " is negative");
        }
        return usable;
    }

    private AeIo forGroup(String operation, int fd, InetAddress group) throws IOException {
        require(group.isMulticastAddress(), group.getHostAddress() + " is not a multicast address");
        AeIo usable = on(operation, fd);
        if (usable.localAddress(fd) instanceof InetSocketAddress local
                && local.getAddress().getClass() != group.getClass()) {
            throw new SocketException(operation + ": the group " + group.getHostAddress()
                    + " needs a socket of its own address family, and fd " + fd + " is bound to " + local);
        }
        return usable;
    }

    private static ByteBuffer writable(ByteBuffer buffer) {
        if (buffer.isReadOnly()) {
            throw new ReadOnlyBufferException();
        }
        return buffer;
    }

    private static SocketAddress resolved(String operation, SocketAddress address) throws IOException {
        return address instanceof UnixDomainSocketAddress ? address : internet(operation, address);
    }

    private static SocketAddress internet(String operation, SocketAddress address) throws IOException {
        if (!(requireNonNull(address, "address") instanceof InetSocketAddress internet)) {
            throw new SocketException(
                    operation + ": cannot use a " + address.getClass().getName());
        }
        if (internet.isUnresolved()) {
            throw new UnknownHostException(
                    operation + ": " + internet.getHostString() + " is unresolved, and the loop never waits for DNS");
        }
        return address;
    }

    private static Map<SocketOption<?>, ?> checked(Map<SocketOption<?>, ?> options) throws SocketException {
        for (Map.Entry<SocketOption<?>, ?> option : options.entrySet()) {
            check(option.getKey(), option.getValue());
        }
        return options;
    }

    private static boolean isExtended(SocketOption<?> option) {
        return EXTENDED.contains(option.name()) && option.getClass().getName().startsWith("jdk.net.");
    }

    private static void checkListed(SocketOption<?> option) {
        if (!OPTIONS.contains(option) && !isExtended(option)) {
            throw new UnsupportedOperationException("the socket option " + option + " is not supported");
        }
    }

    private static void check(SocketOption<?> option, @Nullable Object value) throws SocketException {
        checkListed(option);
        if (option.name().equals("SO_PEERCRED")) {
            throw new SocketException("setOption " + option + ": it can only be read");
        }
        if (!option.type().isInstance(value)) {
            throw new IllegalArgumentException(
                    option + " takes a " + option.type().getName() + ", not " + value);
        }
        if (value instanceof Integer number) {
            checkRange(option, number);
        }
    }

    private static void checkRange(SocketOption<?> option, int number) {
        if (option == SO_LINGER) {
            require(number <= 0, option + " above 0 would block the loop in close: " + number);
        } else if (option == IP_MULTICAST_TTL || option == IP_TOS) {
            require(number >= 0 && number <= 255, option + " must be from 0 to 255: " + number);
        } else if (option.name().startsWith("TCP_KEEP")) {
            require(number > 0, option + " must be positive: " + number);
        } else {
            require(number >= 0, option + " is negative: " + number);
        }
    }

    private static void require(boolean lawful, String otherwise) {
        if (!lawful) {
            throw new IllegalArgumentException(otherwise);
        }
    }
}
