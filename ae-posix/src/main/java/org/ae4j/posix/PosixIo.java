package org.ae4j.posix;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.posix.Abi.AF_INET;
import static org.ae4j.posix.Abi.AF_INET6;
import static org.ae4j.posix.Abi.AF_UNIX;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.EBADF;
import static org.ae4j.posix.Abi.ECONNREFUSED;
import static org.ae4j.posix.Abi.ECONNRESET;
import static org.ae4j.posix.Abi.EINPROGRESS;
import static org.ae4j.posix.Abi.EINTR;
import static org.ae4j.posix.Abi.EISCONN;
import static org.ae4j.posix.Abi.ENOBUFS;
import static org.ae4j.posix.Abi.ENOTCONN;
import static org.ae4j.posix.Abi.ENOTSOCK;
import static org.ae4j.posix.Abi.F_GETFD;
import static org.ae4j.posix.Abi.IPPROTO_IPV6;
import static org.ae4j.posix.Abi.IPV6_V6ONLY;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.POLLERR;
import static org.ae4j.posix.Abi.POLLHUP;
import static org.ae4j.posix.Abi.POLLIN;
import static org.ae4j.posix.Abi.POLLNVAL;
import static org.ae4j.posix.Abi.POLLOUT;
import static org.ae4j.posix.Abi.SHUT_WR;
import static org.ae4j.posix.Abi.SOCK_DGRAM;
import static org.ae4j.posix.Abi.SOCK_STREAM;
import static org.ae4j.posix.Abi.SOMAXCONN;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.NetworkInterface;
import java.net.PortUnreachableException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.SocketOption;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.ae4j.AeBacklogFullException;
import org.ae4j.AeIo;
import org.ae4j.posix.internal.LibC;
import org.jspecify.annotations.Nullable;

/**
 * {@link AeIo} on the system's own descriptors. A poller opens one for itself, and returns it from {@code io()}. One
 * thread at a time may use it.
 *
 * <pre>{@code
 * PosixIo io = PosixIo.open();
 * try (WakeupPipe wakeup = io.openWakeupPipe()) {
 *     wakeup.signal();
 *     io.await(wakeup.fd(), Ae.READABLE, -1);
 *     wakeup.drain();
 * }
 * }</pre>
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public final class PosixIo implements AeIo {
    static final NativeLibrary<? extends LibC> LIBC = OS == Os.ILLUMOS
            ? NativeLibrary.of(LibC.class, Map.of(), "socket", "c")
            : OS == Os.MACOS ? NativeLibrary.libc(LibC.Apple.class) : NativeLibrary.libc(LibC.class);

    /** An interrupt does not end a native wait, so {@code await} looks for one this often. */
    private static final int AWAIT_SLICE_MILLIS = 20;

    private static final Scratch POLLFD = new Scratch();

    private final LibC c;
    private final Descriptors descriptors;
    private final SocketOptions socketOptions;
    private final Transfers transfers;
    private final FileSender files;
    private final SendQueues sendQueues;
    private final Multicast multicast;
    private @Nullable SplicePipe splicePipe;
    private @Nullable DatagramBatches batches;

    PosixIo(LibC c) {
        this(c, SocketOptions.notInherited());
    }

    /** The list holds the options that the kernel fails to pass from a listener to its connections. */
    PosixIo(LibC c, List<SocketOption<?>> notInherited) {
        this.c = c;
        this.socketOptions = new SocketOptions(c);
        this.descriptors = new Descriptors(c, socketOptions, notInherited);
        this.multicast = new Multicast(c, socketOptions);
        this.transfers = new Transfers(c);
        this.files = new FileSender(c, transfers, socketOptions);
        this.sendQueues = new SendQueues(c, OS);
    }

    /** Returns a new instance, which needs no closing. If native calls cannot be made here, it throws the reason. */
    public static PosixIo open() throws IOException {
        return new PosixIo(LIBC.get());
    }

    /** The directions as {@code poll}'s event bits. */
    public static int toPollEvents(int mask) {
        return ((mask & READABLE) != 0 ? POLLIN : 0) | ((mask & WRITABLE) != 0 ? POLLOUT : 0);
    }

    /** The directions that {@code poll}'s event bits wake. An error or a hang-up wakes both. */
    public static int fromPollEvents(int events) {
        return ((events & (POLLIN | POLLERR | POLLHUP)) != 0 ? READABLE : NONE)
                | ((events & (POLLOUT | POLLERR | POLLHUP)) != 0 ? WRITABLE : NONE);
    }

    /** Whether the number is an open descriptor, for pollers whose kernel learns of one only when it polls. */
    public boolean isOpen(int fd) {
        return c.fcntl(fd, F_GETFD, 0) >= 0 || Errno.last() != EBADF;
    }

    /** Opens a wake-up pipe, which the caller closes. */
    public WakeupPipe openWakeupPipe() throws IOException {
        return new WakeupPipe(c, pipe());
    }

    /**
     * Lets {@link #transfer} move bytes without a copy on Linux, through a pipe that the caller closes with its poller.
     * Without this call, {@code transfer} only reads.
     */
    public SplicePipe useSplicePipe() {
        if (splicePipe == null) {
            splicePipe = new SplicePipe(c, this, transfers);
        }
        return splicePipe;
    }

    @Override
    public boolean usesOsDescriptors() {
        return true;
    }

    @Override
    public int listen(SocketAddress address, int backlog, Map<SocketOption<?>, ?> options) throws IOException {
        return socket(address, SOCK_STREAM, fd -> {
            if (SocketAddresses.family(address) != AF_UNIX) {
                setOption(fd, StandardSocketOptions.SO_REUSEADDR, true);
            }
            prepare(fd, address, options);
            Descriptors.check("listen", c.listen(fd, backlog > 0 ? backlog : SOMAXCONN));
        });
    }

    @Override
    public int accept(int fd) throws IOException {
        return descriptors.accept(fd, null);
    }

    @Override
    public int accept(int fd, Consumer<SocketAddress> peer) throws IOException {
        NativeBuffer name = SocketAddresses.blank();
        int client = descriptors.accept(fd, name);
        return client == NO_CONNECTION ? client : orClose(client, unused -> peer.accept(SocketAddresses.decode(name)));
    }

    @Override
    public int connect(SocketAddress remote, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options)
            throws IOException {
        return socket(remote, SOCK_STREAM, fd -> {
            prepare(fd, local, options);
            startConnect(fd, remote, SocketAddresses.encode("connect", remote, false));
        });
    }

    @Override
    public boolean finishConnect(int fd) throws IOException {
        if (descriptors.isConnected(fd)) {
            return true;
        }
        if (Errno.last() == ENOTSOCK) {
            throw Errno.socketException("connect", ENOTSOCK);
        }
        if (poll(fd, WRITABLE, 0) == NONE) {
            return false;
        }
        int errno = socketOptions.takeError(fd);
        // A Unix connect that fails does so at once. macOS and the BSDs forget the peer of one as soon as it closes.
        if (errno == 0 && (descriptors.isConnected(fd) || SocketAddresses.family(localName(fd)) == AF_UNIX)) {
            return true;
        }
        // If the socket holds no error, an earlier call has already taken it.
        throw Errno.connectException("connect", errno != 0 ? errno : ENOTCONN);
    }

    @Override
    public int read(int fd, ByteBuffer into) throws IOException {
        // A read of no bytes would look like the end of the stream.
        if (!into.hasRemaining()) {
            return 0;
        }
        int count = transfers.in(fd, into, null);
        return count > 0 ? count : count == 0 ? -1 : Errno.wouldBlock("read", -count);
    }

    @Override
    public int write(int fd, ByteBuffer from) throws IOException {
        int count = transfers.out(fd, from, null);
        return count >= 0 ? count : Errno.wouldBlock("write", -count);
    }

    @Override
    public long write(int fd, ByteBuffer[] from, int offset, int length) throws IOException {
        int count = transfers.gather(fd, from, offset, length);
        return count >= 0 ? count : Errno.wouldBlock("write", -count);
    }

    @Override
    public int openFile(Path file) throws IOException {
        return files.open(file);
    }

    @Override
    public int memoryFile(ByteBuffer content) throws IOException {
        return orClose(files.create(), file -> files.fill(file, content));
    }

    @Override
    public int readFile(int file, long position, ByteBuffer into) throws IOException {
        return files.read(file, position, into);
    }

    @Override
    public long sendFile(int fd, ByteBuffer head, int file, long position, long count) throws IOException {
        return files.send(fd, head, file, position, count);
    }

    @Override
    public int transfer(int from, int to, ByteBuffer rest) throws IOException {
        return splicePipe == null ? read(from, rest) : splicePipe.transfer(from, to, rest);
    }

    @Override
    public void shutdownOutput(int fd) throws IOException {
        Descriptors.check("shutdown", c.shutdown(fd, SHUT_WR));
    }

    @Override
    public int unacknowledged(int fd) throws IOException {
        // A reset empties FreeBSD's queue, so the error is taken last: a count that it has spoilt is never returned.
        int count = sendQueues.length(fd);
        int errno = socketOptions.takeError(fd);
        // Linux also hands out soft errors, such as a route that was missing for a moment, which TCP outlives.
        if (errno == ECONNRESET || (errno != 0 && !descriptors.isConnected(fd))) {
            throw Errno.socketException("unacknowledged", errno);
        }
        return count;
    }

    @Override
    public int[] pipe() throws IOException {
        return descriptors.pipe();
    }

    @Override
    public int[] socketPair() throws IOException {
        return descriptors.socketPair();
    }

    @Override
    public int bindDatagram(SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        return socket(local, SOCK_DGRAM, fd -> {
            multicast.receiveOwnGroupsOnly(fd, SocketAddresses.family(local) == AF_INET6);
            socketOptions.makeRoomForDatagrams(fd);
            prepare(fd, local, options);
        });
    }

    @Override
    public void connectDatagram(int fd, SocketAddress remote) throws IOException {
        startConnect(fd, remote, encodeFor("connect", fd, remote));
    }

    @Override
    public boolean send(int fd, ByteBuffer from) throws IOException {
        return datagramSent(transfers.out(fd, from, null));
    }

    @Override
    public boolean send(int fd, ByteBuffer from, SocketAddress to) throws IOException {
        // Linux takes an IPv4 address on an IPv6 socket as it is, which saves asking for the family.
        NativeBuffer receiver = OS == Os.LINUX ? SocketAddresses.encode("send", to, false) : encodeFor("send", fd, to);
        int result = transfers.out(fd, from, receiver);
        // macOS and the BSDs refuse an address on a connected socket, even the peer's own.
        return (result == -EISCONN && to.equals(remoteAddress(fd))) ? send(fd, from) : datagramSent(result);
    }

    @Override
    public int receive(int fd, ByteBuffer into) throws IOException {
        int count = transfers.in(fd, into, null);
        return datagramMoved("receive", count) ? count : NO_DATAGRAM;
    }

    @Override
    public @Nullable SocketAddress receiveFrom(int fd, ByteBuffer into) throws IOException {
        NativeBuffer sender = SocketAddresses.blank();
        return datagramMoved("receive", transfers.in(fd, into, sender)) ? SocketAddresses.decode(sender) : null;
    }

    @Override
    public int sendMany(int fd, ByteBuffer from, int[] lengths, SocketAddress[] to, int offset, int count)
            throws IOException {
        if (OS != Os.LINUX) {
            return AeIo.super.sendMany(fd, from, lengths, to, offset, count);
        }
        int sent = batches().send(fd, from, lengths, to, offset, count);
        return datagramSent(sent) ? sent : 0;
    }

    @Override
    public int receiveMany(int fd, ByteBuffer into, int[] lengths, SocketAddress[] senders) throws IOException {
        if (OS != Os.LINUX || !into.isDirect() || into.isReadOnly()) {
            return AeIo.super.receiveMany(fd, into, lengths, senders);
        }
        int taken = batches().receive(fd, into, lengths, senders);
        return datagramMoved("receive", taken) ? taken : 0;
    }

    @Override
    public <T> void setOption(int fd, SocketOption<T> option, T value) throws IOException {
        apply(fd, option, value);
    }

    @Override
    @SuppressWarnings("NullAway") // As in the JDK, IP_MULTICAST_IF alone is null until it is set.
    public <T> T getOption(int fd, SocketOption<T> option) throws IOException {
        if (option == StandardSocketOptions.IP_TOS) {
            return SocketOptions.fromNumber(option, socketOptions.typeOfService(fd, isIpv6("getOption IP_TOS", fd)));
        }
        if (option.name().equals("SO_PEERCRED")) {
            if (SocketAddresses.family(localName("getOption SO_PEERCRED", fd)) != AF_UNIX
                    || !descriptors.isConnected(fd)) {
                throw new SocketException("getOption SO_PEERCRED: this is not a Unix connection");
            }
            return option.type().cast(PeerCredentials.of(c, fd));
        }
        return Multicast.covers(option) ? multicast.get(fd, isIpv6(fd), option) : socketOptions.get(fd, option);
    }

    @Override
    public void joinGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        multicast.setMembership(fd, group, on, true);
    }

    @Override
    public void leaveGroup(int fd, InetAddress group, NetworkInterface on) throws IOException {
        multicast.setMembership(fd, group, on, false);
    }

    @Override
    public int adopt(int fd, boolean listening) throws IOException {
        descriptors.adopt(fd, listening);
        transfers.forget(fd);
        return fd;
    }

    @Override
    public SocketAddress localAddress(int fd) throws IOException {
        return SocketAddresses.decode(localName(fd));
    }

    @Override
    public SocketAddress remoteAddress(int fd) throws IOException {
        NativeBuffer name = SocketAddresses.blank();
        Descriptors.check("remoteAddress", c.getpeername(fd, name.address(), name.address() + SocketAddresses.LENGTH));
        return SocketAddresses.decode(name);
    }

    @Override
    public int await(int fd, int mask, long millis) throws IOException {
        // A native wait would hold a virtual thread's carrier, so such a thread polls and sleeps instead.
        // Java 17 has no Thread.isVirtual.
        boolean virtual = Thread.currentThread().getClass().getName().endsWith("VirtualThread");
        long start = System.nanoTime();
        long limit = millis < 0 ? Long.MAX_VALUE : millis;
        for (long left = limit; ; ) {
            int ready = poll(fd, mask, virtual ? 0 : (int) Math.min(left, AWAIT_SLICE_MILLIS));
            if (Thread.currentThread().isInterrupted()) {
                throw new InterruptedIOException("await: the thread was interrupted");
            }
            long waited = NANOSECONDS.toMillis(System.nanoTime() - start);
            left = limit - waited;
            if (ready != NONE || left <= 0) {
                return ready;
            }
            if (virtual) {
                long pause = Math.min(1 + waited / 4, AWAIT_SLICE_MILLIS);
                LockSupport.parkNanos(MILLISECONDS.toNanos(Math.min(left, pause)));
            }
        }
    }

    @Override
    public void close(int fd) {
        // Even a close that fails frees the number, so a second attempt could close somebody else's descriptor.
        if (c.close(fd) == 0) {
            transfers.forget(fd);
        }
    }

    private DatagramBatches batches() {
        if (batches == null) {
            batches = new DatagramBatches(c, transfers);
        }
        return batches;
    }

    private interface Setup {
        void apply(int fd) throws IOException;
    }

    /** Opens a socket and sets it up. If that fails, the socket is closed again. */
    private int socket(SocketAddress address, int type, Setup setup) throws IOException {
        int family = SocketAddresses.family(address);
        return orClose(descriptors.socket(family, type), fd -> {
            if (family == AF_INET6) {
                // As in the JDK, an IPv6 socket serves IPv4 too. OpenBSD refuses that, and serves IPv6 alone.
                socketOptions.trySet(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
            }
            setup.apply(fd);
        });
    }

    private int orClose(int fd, Setup setup) throws IOException {
        try {
            setup.apply(fd);
            return fd;
        } catch (IOException | RuntimeException | Error e) {
            close(fd);
            throw e;
        }
    }

    private void prepare(int fd, @Nullable SocketAddress local, Map<SocketOption<?>, ?> options) throws IOException {
        for (Map.Entry<SocketOption<?>, ?> option : options.entrySet()) {
            apply(fd, option.getKey(), option.getValue());
        }
        if (local != null) {
            NativeBuffer name = SocketAddresses.encode("bind", local, false);
            if (c.bind(fd, name.address(), SocketAddresses.length(name)) < 0) {
                int errno = Errno.last();
                throw new BindException(Errno.message("bind " + SocketAddresses.describe(local), errno));
            }
        }
    }

    private void apply(int fd, SocketOption<?> option, Object value) throws IOException {
        if (Multicast.covers(option)) {
            multicast.set(fd, isIpv6(fd), option, value);
        } else if (option == StandardSocketOptions.IP_TOS) {
            socketOptions.setTypeOfService(fd, isIpv6("setOption IP_TOS", fd), (Integer) value);
        } else {
            socketOptions.set(fd, option, value);
        }
    }

    private void startConnect(int fd, SocketAddress remote, NativeBuffer name) throws IOException {
        int errno = c.connect(fd, name.address(), SocketAddresses.length(name)) < 0 ? Errno.last() : 0;
        // A connect that a signal has interrupted goes on by itself, like one that is in progress.
        if (errno != 0 && errno != EINPROGRESS && errno != EINTR) {
            String operation = "connect " + SocketAddresses.describe(remote);
            throw errno == EAGAIN && SocketAddresses.family(remote) == AF_UNIX
                    ? new AeBacklogFullException(operation + ": the listener's backlog is full")
                    : Errno.connectException(operation, errno);
        }
    }

    private NativeBuffer encodeFor(String operation, int fd, SocketAddress address) throws IOException {
        return SocketAddresses.encode(operation, address, isIpv6(fd));
    }

    private boolean isIpv6(int fd) throws IOException {
        return SocketAddresses.family(localName(fd)) == AF_INET6;
    }

    /** As {@link #isIpv6(int)}, for an operation that a Unix socket lacks. */
    private boolean isIpv6(String operation, int fd) throws IOException {
        int family = SocketAddresses.family(localName(operation, fd));
        if (family != AF_INET && family != AF_INET6) {
            throw new SocketException(operation + ": this is not an IP socket");
        }
        return family == AF_INET6;
    }

    private NativeBuffer localName(int fd) throws IOException {
        return localName("localAddress", fd);
    }

    private NativeBuffer localName(String operation, int fd) throws IOException {
        NativeBuffer name = SocketAddresses.blank();
        Descriptors.check(operation, c.getsockname(fd, name.address(), name.address() + SocketAddresses.LENGTH));
        return name;
    }

    private int poll(int fd, int mask, int millis) throws IOException {
        NativeBuffer pollfd = POLLFD.atLeast(8);
        pollfd.bytes().putInt(0, fd).putShort(4, (short) toPollEvents(mask)).putShort(6, (short) 0);
        int errno = c.poll(pollfd.address(), 1, millis) < 0 ? Errno.last() : 0;
        int events = pollfd.bytes().getShort(6);
        if ((events & POLLNVAL) != 0 || (errno != 0 && errno != EINTR && errno != EAGAIN)) {
            throw Errno.exception("await fd " + fd, errno != 0 ? errno : EBADF);
        }
        return fromPollEvents(events) & mask;
    }

    /** Where Linux would block, macOS and the BSDs report a full interface queue as ENOBUFS. */
    private static boolean datagramSent(int result) throws IOException {
        return result != -ENOBUFS && datagramMoved("send", result);
    }

    private static boolean datagramMoved(String operation, int result) throws IOException {
        if (result == -ECONNREFUSED) {
            throw new PortUnreachableException(Errno.message(operation, ECONNREFUSED));
        }
        if (result < 0 && result != -EAGAIN) {
            throw Errno.socketException(operation, -result);
        }
        return result >= 0;
    }
}
