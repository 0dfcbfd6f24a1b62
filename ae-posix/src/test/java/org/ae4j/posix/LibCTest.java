package org.ae4j.posix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.util.Locale;
import org.ae4j.posix.internal.LibC;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs({OS.LINUX, OS.MAC})
class LibCTest {
    @Test
    void theVariadicBindingPassesItsThirdArgument() throws IOException {
        LibC c = NativeLibrary.libc(LibC.Apple.class).get();
        for (int fd : new PosixIo(c).pipe()) {
            for (int flags : new int[] {0, Abi.FD_CLOEXEC}) {
                assertEquals(0, c.fcntl(fd, Abi.F_SETFD, flags));
                assertEquals(flags, c.fcntl(fd, Abi.F_GETFD, 0));
            }
            c.close(fd);
        }
    }

    @Test
    void anErrorIsWordedByTheSystem() {
        String message = Errno.exception("write", Abi.EPIPE).getMessage();
        assertTrue(message.startsWith("write: ") && message.length() > 10 && !message.contains("errno"), message);
        assumeTrue(Locale.getDefault().getLanguage().equals("en"), "the system words errors in the user's language");
        assertEquals("write: Broken pipe", message);
    }
}
