package org.ae4j.tests;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.StreamHandler;
import org.ae4j.net.AeClient;
import org.ae4j.net.AeHandler;
import org.ae4j.net.AeServer;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** What the simulator does with the warnings of ae-net. */
class SimulatedWarningsTest {
    private static final Logger LOG = Logger.getLogger("org.ae4j.net");

    private final List<String> trace = new ArrayList<>();
    private final List<String> logged = new ArrayList<>();
    private final Handler recorder = new StreamHandler() {
        @Override
        public synchronized void publish(LogRecord record) {
            logged.add(record.getMessage());
        }
    };

    @BeforeEach
    void recordTheLog() {
        LOG.addHandler(recorder);
        LOG.setUseParentHandlers(false);
    }

    @AfterEach
    void restoreTheLog() {
        LOG.removeHandler(recorder);
        LOG.setUseParentHandlers(true);
    }

    @Test
    void aHandlersExceptionIsInTheTraceAndInTheLog() {
        serve(Set.of(), 1, (c, in) -> {
            throw new ArithmeticException();
        });
        assertEquals(
                1,
                traced("db +warns that a connection was closed: java.lang.ArithmeticException")
                        .size());
        assertEquals(List.of("a connection was closed"), logged);
    }

    @Test
    void aRefusedAcceptIsInTheTraceAlone() {
        serve(Set.of(Fault.REFUSED_ACCEPTS), 200, (c, in) -> c.write(in));
        assertFalse(traced("db +meets the error accept: Too many open files").isEmpty());
        assertEquals(List.of(), logged);
    }

    @SuppressWarnings("FutureReturnValueIgnored") // The seed refuses some of the connects.
    private void serve(Set<Fault> faults, int clients, AeHandler handler) {
        try (SimBackend sim = new SimBackend(1, faults)) {
            sim.traceTo(trace::add);
            sim.host("db", (host, loop) -> AeServer.builder(loop).listen(new InetSocketAddress(80), () -> handler));
            sim.host("client", (host, loop) -> {
                for (int i = 0; i < clients; i++) {
                    AeClient.connect(loop, InetSocketAddress.createUnresolved("db", 80), ofSeconds(5), (c, in) -> {})
                            .thenAccept(c -> c.write(ByteBuffer.allocate(1)));
                }
            });
            sim.advance(ofSeconds(10));
        }
    }

    private List<String> traced(String regex) {
        return trace.stream().filter(line -> line.matches(".*" + regex)).toList();
    }
}
