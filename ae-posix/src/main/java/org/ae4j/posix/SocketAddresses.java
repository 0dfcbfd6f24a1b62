package org.ae4j.posix;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.ae4j.posix.Abi.AF_INET;
import static org.ae4j.posix.Abi.AF_INET6;
import static org.ae4j.posix.Abi.AF_UNIX;
import static org.ae4j.posix.Abi.SOCKADDR_HAS_LENGTH;
import static org.ae4j.posix.Abi.SOCKADDR_IN6_SIZE;
import static org.ae4j.posix.Abi.UNIX_PATH_SIZE;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketException;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;

/** Converts between the JDK's addresses and {@code struct sockaddr}. */
final class SocketAddresses {
    /** Where a call that returns an address keeps its length, after room for the largest. */
    static final int LENGTH = 128;

    private static final int PORT = 2, PATH = 2, IPV4 = 4, IPV6 = 8, SCOPE = 24, SOCKADDR_IN_SIZE = 16;
    private static final byte[] ZEROS = new byte[LENGTH];
    /** The JDK's own encoding of file names, so that a socket file has the name that {@code Files} sees. */
    static final Charset FILE_NAMES = Charset.forName(System.getProperty("sun.jnu.encoding", UTF_8.name()));

    private static final Scratch SCRATCH = new Scratch();

    private SocketAddresses() {}

    static int family(SocketAddress address) {
        if (address instanceof InetSocketAddress internet) {
            return internet.getAddress() instanceof Inet6Address ? AF_INET6 : AF_INET;
        }
        return AF_UNIX;
    }

    static String describe(SocketAddress address) {
        return address instanceof InetSocketAddress internet
                ? internet.getAddress().getHostAddress() + " port " + internet.getPort()
                : address.toString();
    }

    /** An empty struct for the kernel to fill. */
    static NativeBuffer blank() {
        NativeBuffer struct = SCRATCH.atLeast(LENGTH + Integer.BYTES);
        struct.bytes().put(0, ZEROS).putInt(LENGTH, LENGTH);
        return struct;
    }

    static int length(NativeBuffer struct) {
        return struct.bytes().getInt(LENGTH);
    }

    /** With {@code mapToIpv6}, an IPv4 address takes the form in which an IPv6 socket reaches it. */
    static NativeBuffer encode(String operation, SocketAddress address, boolean mapToIpv6) throws IOException {
        NativeBuffer struct = blank();
        ByteBuffer bytes = struct.bytes();
        int family = mapToIpv6 ? AF_INET6 : family(address);
        int length = address instanceof InetSocketAddress internet
                ? putInternet(bytes, internet, family)
                : putPath(operation, bytes, (UnixDomainSocketAddress) address);
        if (SOCKADDR_HAS_LENGTH == 1) {
            bytes.put(0, (byte) length).put(1, (byte) family);
        } else {
            bytes.putShort(0, (short) family);
        }
        bytes.putInt(LENGTH, length);
        return struct;
    }

    static int family(NativeBuffer struct) {
        return SOCKADDR_HAS_LENGTH == 1 ? struct.bytes().get(1) : struct.bytes().getShort(0);
    }

    static boolean isKnownFamily(NativeBuffer struct) {
        int family = family(struct);
        return family == 0 || family == AF_UNIX || family == AF_INET || family == AF_INET6;
    }

    static SocketAddress decode(NativeBuffer struct) throws IOException {
        ByteBuffer bytes = struct.bytes();
        int family = family(struct);
        // Some systems leave the struct untouched for a Unix socket with no name.
        if (family == AF_UNIX || family == 0) {
            int length = 0;
            while (length < UNIX_PATH_SIZE && bytes.get(PATH + length) != 0) {
                length++;
            }
            return UnixDomainSocketAddress.of(new String(slice(bytes, PATH, length), FILE_NAMES));
        }
        if (!isKnownFamily(struct)) {
            throw new SocketException("the address family " + family + " is not supported");
        }
        byte[] raw = family == AF_INET ? slice(bytes, IPV4, 4) : slice(bytes, IPV6, 16);
        int scope = family == AF_INET ? 0 : bytes.getInt(SCOPE);
        return new InetSocketAddress(
                scope == 0 ? InetAddress.getByAddress(raw) : Inet6Address.getByAddress(null, raw, scope),
                Short.toUnsignedInt(Short.reverseBytes(bytes.getShort(PORT))));
    }

    private static int putInternet(ByteBuffer bytes, InetSocketAddress address, int family) {
        byte[] raw = address.getAddress().getAddress();
        bytes.putShort(PORT, Short.reverseBytes((short) address.getPort()));
        if (family == AF_INET) {
            bytes.put(IPV4, raw);
            return SOCKADDR_IN_SIZE;
        }
        if (address.getAddress() instanceof Inet6Address ipv6) {
            bytes.put(IPV6, raw).putInt(SCOPE, ipv6.getScopeId());
        } else {
            bytes.putShort(IPV6 + 10, (short) 0xffff).put(IPV6 + 12, raw);
        }
        return SOCKADDR_IN6_SIZE;
    }

    private static int putPath(String operation, ByteBuffer bytes, UnixDomainSocketAddress address)
            throws SocketException {
        byte[] path = address.getPath().toString().getBytes(FILE_NAMES);
        if (path.length == 0 || path.length >= UNIX_PATH_SIZE) {
            throw new SocketException(operation + ": the Unix socket path '" + address + "' is "
                    + (path.length == 0 ? "empty" : "too long: the most is " + (UNIX_PATH_SIZE - 1) + " bytes"));
        }
        bytes.put(PATH, path);
        return PATH + UNIX_PATH_SIZE;
    }

    private static byte[] slice(ByteBuffer bytes, int from, int length) {
        byte[] slice = new byte[length];
        bytes.get(from, slice);
        return slice;
    }
}
