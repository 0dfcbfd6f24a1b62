package org.ae4j.evport;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;

class EvportBackendTest {
    @Test
    @DisabledOnOs(OS.SOLARIS)
    void isListedFirstWithItsReason() {
        AeBackendStatus status = Ae.backends().get(0);
        assertEquals("evport 500", status.name() + " " + status.priority());
        String reason = status.whyUnavailable().orElseThrow().getMessage();
        assertTrue(reason.startsWith("needs illumos"), reason);
        assertEquals(
                reason,
                assertThrows(IOException.class, new EvportBackend()::openPoller).getMessage());
    }
}
