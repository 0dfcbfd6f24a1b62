package org.ae4j.posix;

import static java.net.StandardSocketOptions.SO_LINGER;
import static org.ae4j.Ae.READABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketException;
import java.util.List;
import org.ae4j.AeIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.faults.Strikes;
import org.ae4j.posix.faults.Strikes.Call;
import org.ae4j.posix.internal.LibC;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@EnabledOnOs(value = OS.LINUX, disabledReason = "the emulation runs on Linux")
@Timeout(30)
class SendQueuesTest {
    // These are from netinet/tcp_fsm.h, which is the same on both systems.
    private static final int ESTABLISHED = 4, CLOSE_WAIT = 5, FIN_WAIT_1 = 6, CLOSING = 7, LAST_ACK = 8;
    private static final int FIN_WAIT_2 = 9, TIME_WAIT = 10, DROPPED = -1;

    @ParameterizedTest
    @EnumSource(names = {"MACOS", "FREEBSD"})
    void theEndCountsUntilItIsAcknowledged(Os os) throws IOException {
        for (int data : new int[] {0, 1, 70_000}) {
            for (int state : new int[] {ESTABLISHED, CLOSE_WAIT}) {
                assertEquals(data, length(os, data, state));
            }
            for (int state : new int[] {FIN_WAIT_1, CLOSING, LAST_ACK}) {
                assertEquals(data + 1, length(os, data, state));
            }
        }
        for (int state : new int[] {FIN_WAIT_2, TIME_WAIT, DROPPED}) {
            assertEquals(0, length(os, 0, state));
        }
    }

    @Test
    void aLostByteIsNotMistakenForTheEnd() throws IOException {
        assertEquals(2, length(Os.MACOS, 1, DROPPED));
    }

    @ParameterizedTest
    @EnumSource(names = {"OPENBSD", "ILLUMOS"})
    void otherSystemsDoNotCount(Os os) throws IOException {
        assertEquals(AeIo.UNKNOWN, length(os, 1, ESTABLISHED));
    }

    @Test
    void aResetThatEmptiesTheQueueDuringTheCallIsThrown() throws IOException {
        PosixIo real = PosixIo.open();
        int listener = real.listen(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 1);
        int client = real.connect(real.localAddress(listener));
        try {
            real.await(listener, READABLE, -1);
            int peer = real.accept(listener);
            real.setOption(peer, SO_LINGER, 0);
            PosixIo io = new PosixIo(Strikes.intercept(LibC.class, PosixIo.LIBC.get(), call -> {
                if (call.name().equals("ioctl")) {
                    real.close(peer);
                    real.await(client, READABLE, -1);
                }
                return call.proceed();
            }));
            assertThrows(SocketException.class, () -> io.unacknowledged(client));
        } finally {
            real.close(client);
            real.close(listener);
        }
    }

    private static int length(Os os, int data, int state) throws IOException {
        LibC kernel = Strikes.intercept(LibC.class, PosixIo.LIBC.get(), call -> answer(call, os, data, state));
        return new SendQueues(kernel, os).length(0);
    }

    /** Answers each system's own requests, and passes nothing on to Linux. */
    private static int answer(Call call, Os os, int data, int state) {
        List<Object> arguments = call.arguments();
        if (call.name().equals("ioctl")) {
            assertEquals(List.of(Os.FREEBSD, 0x40046677L), List.of(os, arguments.get(1)));
            return put(arguments.get(2), data);
        }
        if ((int) arguments.get(1) == Abi.SOL_SOCKET) {
            assertEquals(List.of(Os.MACOS, 0x1024), List.of(os, arguments.get(2)));
            return put(arguments.get(3), data);
        }
        assertEquals(List.of(6, os == Os.MACOS ? 0x106 : 32), arguments.subList(1, 3));
        // Other fields follow the state's one byte.
        return state == DROPPED ? Linux.fail(Abi.ECONNRESET) : put(arguments.get(3), 0x07070700 | state);
    }

    private static int put(Object address, int value) {
        Linux.memory((long) address, Integer.BYTES).putInt(0, value);
        return 0;
    }
}
