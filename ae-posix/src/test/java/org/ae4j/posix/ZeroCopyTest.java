package org.ae4j.posix;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.faults.Leaks;
import org.ae4j.posix.faults.Strikes;
import org.ae4j.posix.internal.LibC;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class ZeroCopyTest {
    private static final int SIOCOUTQNSD = 0x894b;

    private final List<Integer> opened = new ArrayList<>();
    private final ByteBuffer rest = ByteBuffer.allocate(64);
    private PosixIo io;
    private int listener;

    @BeforeEach
    void open() throws IOException {
        io = PosixIo.open();
        listener = own(io.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0));
    }

    @AfterEach
    void close() {
        opened.forEach(io::close);
        io.useSplicePipe().close();
    }

    @Test
    void aFileIsSentFromPastFourGibibytes(@TempDir Path directory) throws IOException {
        Path path = directory.resolve("a+b %41");
        long position = 5L << 30;
        try (FileChannel sparse = FileChannel.open(path, CREATE, WRITE)) {
            sparse.write(bytes("far"), position);
        }
        int file = own(io.openFile(path));
        int[] ends = connection();
        assertEquals(3, io.sendFile(ends[0], bytes("so "), file, position, Long.MAX_VALUE));
        assertEquals("so far", take(ends[1], 6));
        assertEquals(-1, io.sendFile(ends[0], bytes(""), file, position + 3, 1));
        assertEquals(-1, io.sendFile(ends[0], bytes(""), file, Long.MAX_VALUE - 1, 5));
    }

    @Test
    void aHeadThatNoByteFollowsIsNotHeldBack() throws IOException {
        int file = own(io.memoryFile(bytes("x")));
        int[] ends = connection();
        assertEquals(-1, io.sendFile(ends[0], bytes("head"), file, 1, 10));
        NativeBuffer unsent = new NativeBuffer(4);
        // gVisor lacks this request, and holds nothing back.
        PosixIo.LIBC.get().ioctl(ends[0], SIOCOUTQNSD, unsent.address());
        assertEquals(0, unsent.bytes().getInt(0));
        assertEquals("head", take(ends[1], 4));
    }

    @ParameterizedTest
    @ValueSource(ints = {Abi.EINVAL, Abi.ENOSYS})
    void aFileThatTheKernelCannotSendIsCopied(int errno) throws IOException {
        PosixIo refused = new PosixIo(Strikes.intercept(
                LibC.class,
                PosixIo.LIBC.get(),
                call -> call.name().equals("sendfile") ? (Object) (long) Linux.fail(errno) : call.proceed()));
        String text = "0123456789".repeat(100_000);
        int file = own(io.memoryFile(bytes(text)));
        int[] ends = io.socketPair();
        own(ends[0]);
        own(ends[1]);
        assertEquals(3, refused.sendFile(ends[0], bytes("head"), file, 2, 3));
        assertEquals("head234", take(ends[1], 7));
        assertEquals(-1, refused.sendFile(ends[0], bytes(""), file, text.length(), 1));

        int sent = 0;
        for (long count; (count = refused.sendFile(ends[0], bytes(""), file, sent, Long.MAX_VALUE)) > 0; ) {
            sent += (int) count;
        }
        assertTrue(sent > 0, "it must send until the socket is full or the file ends");
        assertEquals(text.substring(0, sent), take(ends[1], sent));
    }

    @Test
    void aFileInProcIsSent() throws IOException {
        Path path = Path.of("/proc/self/cmdline");
        int[] ends = connection();
        assertEquals(4, io.sendFile(ends[0], bytes(""), own(io.openFile(path)), 0, 4));
        assertEquals(new String(Files.readAllBytes(path), 0, 4, US_ASCII), take(ends[1], 4));
    }

    @Test
    void aMemoryFileIsClosedIfFillingItRunsOutOfMemory() throws IOException {
        List<Object> open = new ArrayList<>();
        PosixIo starved = new PosixIo(Strikes.intercept(LibC.class, PosixIo.LIBC.get(), call -> {
            if (call.name().equals("sendto")) {
                open.add(call.arguments().get(0));
                throw new OutOfMemoryError("thrown by the test");
            }
            if (call.name().equals("close")) {
                open.remove(call.arguments().get(0));
            }
            return call.proceed();
        }));
        assertThrows(OutOfMemoryError.class, () -> starved.memoryFile(bytes("x")));
        assertEquals(List.of(), open);
    }

    @Test
    void aTransferGoesPastTheBufferAndItsPipeCloses() throws IOException {
        assumeFalse(Os.isGvisor(), "a transfer only reads there");
        int[] in = connection();
        int[] out = connection();
        Leaks leaks = new Leaks();
        SplicePipe pipe = io.useSplicePipe();
        assertEquals(4, transfer("data", in, out[0]));
        assertEquals(0, rest.position());
        assertEquals("data", take(out[1], 4));
        pipe.close();
        leaks.assertNone();
    }

    @Test
    void aPollerThatAsksForNoPipeHasNoneToClose() throws IOException {
        int[] in = connection();
        int[] out = connection();
        Leaks leaks = new Leaks();
        assertEquals(4, transfer("data", in, out[0]));
        assertEquals(bytes("data"), rest.flip());
        leaks.assertNone();
    }

    @Test
    void whatAFailedTargetRefusesReachesNoOtherConnection() throws IOException {
        assumeFalse(Os.isGvisor(), "a transfer only reads there");
        io.useSplicePipe();
        int[] in = connection();
        int[] broken = connection();
        int[] out = connection();
        io.shutdownOutput(broken[0]);
        assertEquals(6, transfer("secret", in, broken[0]));
        assertEquals(bytes("secret"), rest.flip());
        assertEquals(6, transfer("public", in, out[0]));
        assertEquals("public", take(out[1], 6));
    }

    @Test
    void urgentDataIsNotTakenForTheEndOfTheStream() throws IOException {
        io.useSplicePipe();
        InetSocketAddress address = (InetSocketAddress) io.localAddress(listener);
        int[] out = connection();
        try (Socket peer = new Socket(address.getAddress(), address.getPort())) {
            peer.sendUrgentData('!');
            peer.getOutputStream().write("after".getBytes(US_ASCII));
        }
        int from = accept();
        for (int count = 0; count >= 0; count = io.transfer(from, out[0], rest.clear())) {
            io.write(out[0], rest.limit(rest.position()).position(0));
            io.await(from, READABLE, -1);
        }
        io.shutdownOutput(out[0]);
        assertTrue(take(out[1], 6).endsWith("after"));
    }

    private int transfer(String text, int[] in, int to) throws IOException {
        io.write(in[0], bytes(text));
        io.await(in[1], READABLE, -1);
        return io.transfer(in[1], to, rest.clear());
    }

    private String take(int fd, int most) throws IOException {
        ByteBuffer into = ByteBuffer.allocate(most);
        while (into.hasRemaining() && io.await(fd, READABLE, -1) != 0 && io.read(fd, into) >= 0) {}
        return US_ASCII.decode(into.flip()).toString();
    }

    private int[] connection() throws IOException {
        return new int[] {own(io.connect(io.localAddress(listener))), accept()};
    }

    private int accept() throws IOException {
        io.await(listener, READABLE, -1);
        return own(io.accept(listener));
    }

    private int own(int fd) {
        opened.add(fd);
        return fd;
    }

    private static ByteBuffer bytes(String text) {
        return US_ASCII.encode(text);
    }
}
