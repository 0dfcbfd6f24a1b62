package org.ae4j.tests;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.Constructor;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ReadOnlyBufferException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.net.AeDatagramSocket;
import org.ae4j.posix.Abi;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.faults.Strikes;
import org.ae4j.posix.internal.LibC;
import org.ae4j.spi.AeBackend;
import org.ae4j.support.Installed;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Many datagrams in one call of {@link AeIo}. */
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class DatagramBatchTest {
    private static final SocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    private static final NativeLibrary<LibC> LIBC = NativeLibrary.libc(LibC.class);
    private static final int LINUX_ENOPROTOOPT = 92;

    static Stream<Named<AeBackend>> backends() {
        return Stream.concat(Installed.names().stream().map(Installed::named), Stream.of(new SimBackend()))
                .map(backend -> Named.of(backend.name(), backend));
    }

    @ParameterizedTest
    @MethodSource("backends")
    void g8_aBatchKeepsBoundsAndStopsAtABadDatagram(AeBackend backend) throws IOException {
        try (AeEventLoop loop = Ae.builder().backend(backend).build()) {
            AeIo io = loop.io();
            int fd = io.bindDatagram(ANY_PORT);
            SocketAddress self = io.localAddress(fd);
            SocketAddress[] to = {null, self, self, self, self, InetSocketAddress.createUnresolved("name", 1)};
            int[] lengths = {-1, 2, 2, 0, 6, 1};
            for (ByteBuffer from : List.of(ByteBuffer.allocate(16), ByteBuffer.allocateDirect(16))) {
                from.put("-aabbcccccc!".getBytes(US_ASCII)).flip().position(1);
                assertEquals(4, io.sendMany(fd, from, lengths, to, 1, 5));
                assertEquals(List.of(11, 12), List.of(from.position(), from.limit()));
                assertThrows(UnknownHostException.class, () -> io.sendMany(fd, from, lengths, to, 5, 1));
                assertThrows(IndexOutOfBoundsException.class, () -> io.sendMany(fd, from, lengths, to, 1, 1));
                assertThrows(IndexOutOfBoundsException.class, () -> io.sendMany(fd, from, lengths, to, 5, 2));
                assertEquals(0, io.sendMany(fd, from, lengths, to, 6, 0));
                assertThrows(
                        ReadOnlyBufferException.class, () -> io.receiveMany(fd, from.asReadOnlyBuffer(), lengths, to));
                assertThrows(IllegalArgumentException.class, () -> io.receiveMany(fd, from, new int[1], to));
                assertEquals(List.of("aa", "bb", "", "cccc"), receive(io, fd, from, 4));
            }
            io.close(fd);
            assertThrows(IOException.class, () -> io.sendMany(fd, ByteBuffer.allocate(2), lengths, to, 1, 1));
            assertThrows(IOException.class, () -> io.receiveMany(fd, ByteBuffer.allocateDirect(6), lengths, to));
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"willing", "old kernel", "refusing path"})
    @EnabledOnOs(OS.LINUX)
    void g8_aRunIsOneMessageUnlessTheSystemRefuses(String system) throws Exception {
        List<Object> messages = new ArrayList<>();
        boolean[] segments = {false};
        AeIo io = intercepted(call -> {
            if (call.name().equals("getsockopt")
                    && call.arguments().subList(1, 3).equals(List.of(17, 104))) {
                Object result = system.equals("old kernel") ? Linux.fail(LINUX_ENOPROTOOPT) : call.proceed();
                segments[0] = result.equals(0);
                return result;
            }
            if (call.name().equals("sendmmsg")) {
                messages.add(call.arguments().get(2));
                if (system.equals("refusing path") && call.arguments().get(2).equals(1)) {
                    return Linux.fail(Abi.EINVAL);
                }
            }
            return call.proceed();
        });
        int fd = io.bindDatagram(ANY_PORT);
        try {
            SocketAddress[] to = {io.localAddress(fd), io.localAddress(fd), io.localAddress(fd)};
            assertEquals(3, io.sendMany(fd, US_ASCII.encode("aabbc"), new int[] {2, 2, 1}, to, 0, 3));
            assertEquals(List.of("aa", "bb", "c"), receive(io, fd, ByteBuffer.allocateDirect(16), 3));
            assertEquals(!segments[0] ? List.of(3) : system.equals("willing") ? List.of(1) : List.of(1, 3), messages);
            assumeTrue(segments[0] || system.equals("old kernel"), "this kernel cannot segment");
        } finally {
            io.close(fd);
        }
    }

    @Test
    @EnabledOnOs(OS.LINUX)
    void g8_aLongRunIsDividedAsEveryKernelTakesIt() throws Exception {
        List<Object> messages = new ArrayList<>();
        AeIo io = intercepted(call -> {
            if (call.name().equals("sendmmsg")) {
                messages.add(call.arguments().get(2));
                return call.arguments().get(2);
            }
            return call.name().equals("getsockopt") && call.arguments().get(2).equals(104) ? 0 : call.proceed();
        });
        int fd = io.bindDatagram(ANY_PORT);
        try {
            // Some kernels count the headers towards their 64 segments, and no message holds 64 KiB.
            for (int[] run : new int[][] {{63, 100}, {64, 100}, {54, 1200}, {55, 1200}}) {
                int[] lengths = new int[run[0]];
                SocketAddress[] to = new SocketAddress[run[0]];
                Arrays.fill(lengths, run[1]);
                Arrays.fill(to, io.localAddress(fd));
                assertEquals(run[0], io.sendMany(fd, ByteBuffer.allocate(run[0] * run[1]), lengths, to, 0, run[0]));
            }
            assertEquals(List.of(1, 2, 1, 2), messages);
        } finally {
            io.close(fd);
        }
    }

    @ParameterizedTest
    @MethodSource(Installed.NAMES)
    @EnabledOnOs(OS.LINUX)
    void g8_aKnownPeerCostsNoGarbage(String backend) throws IOException {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        try (AeEventLoop loop = Ae.builder().backend(backend).build()) {
            assumeTrue(loop.io().usesOsDescriptors(), "the JDK's selector makes garbage of its own");
            int[] echoes = {0};
            AeDatagramSocket.Handler echo = (socket, in, from) -> echoes[0] += socket.send(in, from) ? 1 : 0;
            SocketAddress server = AeDatagramSocket.bind(loop, ANY_PORT, echo).localAddress();
            for (int i = 0; i < 3; i++) {
                AeDatagramSocket.bind(loop, ANY_PORT, echo).send(ByteBuffer.allocate(64), server);
            }
            long least = Long.MAX_VALUE;
            // The JVM allocates a little on our thread as it links and compiles, so one clean round is the proof.
            for (int round = 0; round < 20 && least > 0; round++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 100; i++) {
                    loop.processEvents(Ae.ALL_EVENTS);
                }
                least = Math.min(least, threads.getCurrentThreadAllocatedBytes() - before);
            }
            assertTrue(echoes[0] >= 100, "the work was not done");
            assertEquals(0, least, "bytes allocated in the cleanest round");
        }
    }

    private static AeIo intercepted(Strikes.Interceptor interceptor) throws Exception {
        Constructor<PosixIo> withLibC = PosixIo.class.getDeclaredConstructor(LibC.class);
        withLibC.setAccessible(true);
        return withLibC.newInstance(Strikes.intercept(LibC.class, LIBC.get(), interceptor));
    }

    /** Takes what a socket has sent to itself, into three slots of four bytes. */
    private static List<String> receive(AeIo io, int fd, ByteBuffer into, int count) throws IOException {
        List<String> texts = new ArrayList<>();
        int[] lengths = new int[3];
        SocketAddress[] senders = new SocketAddress[3];
        into.limit(15).position(2);
        while (texts.size() < count) {
            assertEquals(Ae.READABLE, io.await(fd, Ae.READABLE, 20_000));
            for (int i = 0, taken = io.receiveMany(fd, into, lengths, senders); i < taken; i++) {
                assertEquals(io.localAddress(fd), senders[i]);
                texts.add(US_ASCII.decode(into.slice(2 + 4 * i, lengths[i])).toString());
            }
            assertEquals(List.of(2, 15), List.of(into.position(), into.limit()));
        }
        assertEquals(0, io.receiveMany(fd, into, lengths, senders));
        return texts;
    }
}
