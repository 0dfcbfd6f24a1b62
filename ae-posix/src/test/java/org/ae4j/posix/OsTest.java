package org.ae4j.posix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class OsTest {
    @ParameterizedTest
    @CsvSource({
        "Linux, amd64, LINUX",
        "Linux, aarch64, LINUX",
        "Mac OS X, x86_64, MACOS",
        "FreeBSD, amd64, FREEBSD",
        "OpenBSD, aarch64, OPENBSD",
        "SunOS, amd64, ILLUMOS",
        "Linux, x86,",
        "Linux, s390x,",
        "SunOS, sparcv9,",
        "NetBSD, amd64,",
        "Windows 11, amd64,"
    })
    void anUnknownSystemIsNeverGuessed(String name, String cpu, Os expected) {
        assertEquals(Optional.ofNullable(expected), Os.of(name, cpu));
    }

    @Test
    void theReasonNamesBothSystems() {
        Os other = Os.current().orElse(null) == Os.ILLUMOS ? Os.LINUX : Os.ILLUMOS;
        String reason = assertThrows(IOException.class, () -> Os.require(other)).getMessage();
        assertTrue(reason.contains(other.toString()) && reason.contains(System.getProperty("os.name")), reason);
    }
}
