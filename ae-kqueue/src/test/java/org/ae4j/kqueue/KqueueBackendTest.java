package org.ae4j.kqueue;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.List;
import org.ae4j.Ae;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KqueueBackendTest {
    @Test
    void isFoundAsAService() {
        assertEquals(
                List.of(300),
                Ae.backends().stream()
                        .filter(status -> status.name().equals("kqueue"))
                        .map(status -> status.priority())
                        .toList());
    }

    @ParameterizedTest
    @EnabledOnOs(OS.LINUX)
    @CsvSource({
        "c, needs macOS or FreeBSD or OpenBSD",
        "/no/such/libkqueue.so, cannot bind /no/such/libkqueue.so",
        "libm.so.6, cannot take kqueue from the library"
    })
    void saysWhyItIsUnavailable(String library, String reason) {
        KqueueBackend backend = new KqueueBackend(library);
        String message =
                assertThrows(IOException.class, backend::checkAvailable).getMessage();
        assertTrue(message.startsWith(reason), message);
        assertEquals(
                message, assertThrows(IOException.class, backend::openPoller).getMessage());
    }
}
