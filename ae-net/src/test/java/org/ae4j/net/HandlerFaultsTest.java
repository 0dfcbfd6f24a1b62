package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandlerFaultsTest extends NetFixture {
    @ParameterizedTest
    @ValueSource(strings = {"open", "data", "drain", "end", "shutdown"})
    void c1_anExceptionClosesItsOwnConnectionOnly(String event) throws IOException {
        IOException failure = new IOException();
        assertClosesOnlyItsOwn(event, failure, List.of(), c -> {
            throw failure;
        });
    }

    @ParameterizedTest
    @ValueSource(strings = {"open", "data", "drain", "end", "shutdown"})
    void c1_anErrorDoesSoTooAndThenLeavesThePass(String event) throws IOException {
        Error failure = new StackOverflowError();
        assertClosesOnlyItsOwn(event, failure, List.of(failure), c -> {
            throw failure;
        });
    }

    @Test
    void c1_waitingOnTheLoopForWhatOnlyItCanFinishThrows() throws IOException {
        AeServer server = serve(NARROW, ECHO);
        AeConnection c = join(server).connection();
        await(CompletableFuture.runAsync(
                () -> {
                    c.write(text("x"));
                    assertThrows(IllegalStateException.class, c.whenSent().thenRun(() -> {})::join);
                    assertThrows(IllegalStateException.class, server.shutdown(LONG)::get);
                },
                loop));
    }

    @Test
    void c1_aNestedPassInAStageDoesNotReportTheCloseTwice() throws IOException {
        AeServer server = serve(NARROW.withFullDuplex(true), DISCARD);
        Pair pair = join(server);
        pair.connection().write(ByteBuffer.allocate(MIB));
        var unused = pair.connection().whenSent().whenComplete((done, failure) -> passes(3));
        passes(3);
        pair.peer().reset();
        assertInstanceOf(SocketException.class, causeOf(pair));
        passes(3);
        assertEquals(0, server.clients());
    }

    @Test
    void c1_aCauseThatNoHandlerTakesIsLogged() throws IOException {
        RuntimeException failure = new IllegalStateException();
        AeServer server = AeServer.builder(loop).listen(ANY_PORT, () -> (c, in) -> {
            c.abort();
            throw failure;
        });
        dial(server.address()).send("x");
        takeLogged(failure);
    }

    @Test
    void c1_whatOnCloseThrowsIsLoggedWithTheCause() throws IOException {
        RuntimeException failure = new IllegalStateException();
        AeServer server = AeServer.builder(loop)
                .listen(
                        ANY_PORT,
                        () -> throwingOnClose(() -> {
                            throw failure;
                        }));
        Peer peer = dial(server.address());
        peer.expectEcho();
        peer.reset();
        takeLogged(failure);
        assertInstanceOf(SocketException.class, failure.getSuppressed()[0]);
        assertEquals(0, server.clients());
    }

    @Test
    void c1_anErrorFromOnCloseDoesNotCutTheLoopsCloseShort() throws IOException {
        AeServer server = serve(NARROW, throwingOnClose(() -> {
            throw new StackOverflowError();
        }));
        join(server);
        join(server);
        assertThrows(StackOverflowError.class, loop::close);
        assertEquals(0, server.clients());
    }

    @Test
    void c1_theErrorsOfSeveralHandlersAllLeaveThePass() throws IOException {
        AeServer server = serve(NARROW, Scripted.on("shutdown", c -> {
            throw new StackOverflowError();
        }));
        Pair first = join(server);
        Pair second = join(server);
        CompletableFuture<Void> done = server.shutdown(LONG);
        Error thrown = assertThrows(StackOverflowError.class, () -> passes(1));
        until(done::isDone);
        assertSame(first.probe().cause, thrown);
        assertEquals(List.of(second.probe().cause), List.of(thrown.getSuppressed()));
    }

    @Test
    void c1_aNestedPassServesOthersAndKeepsTheBytesInHand() throws IOException {
        Pair other = pair(ECHO);
        Pair pair = pair((c, in) -> {
            other.peer().expectEcho();
            c.write(in);
        });
        pair.peer().send("mine");
        pair.peer().expect("mine");
    }

    @Test
    void c1_inputThatComesDuringANestedPassIsDeliveredAfterIt() throws IOException {
        List<Peer> interrupter = new ArrayList<>();
        Pair pair = pair(Scripted.on("data", c -> {
            if (!interrupter.isEmpty()) {
                interrupter.remove(0).send("2");
                assertSleeps();
                assertEquals(0, probes.get(0).consumed, "onData was entered again");
            }
        }));
        interrupter.add(pair.peer());
        pair.peer().send("1");
        until(() -> pair.probe().consumed == 2);
    }

    @Test
    void c1_anotherThreadIsToldToUseExecute() throws IOException {
        Pair pair = pair(ECHO);
        AeConnection c = pair.connection();
        List<Runnable> calls = List.of(
                () -> c.write(text("stray")), c::pauseReading, c::resumeReading, c::shutdownOutput, c::close, c::abort);
        loop.execute(() -> {
            for (Runnable call : calls) {
                Throwable refusal = CompletableFuture.runAsync(call)
                        .handle((none, e) -> e.getCause())
                        .join();
                assertTrue(assertInstanceOf(IllegalStateException.class, refusal)
                        .getMessage()
                        .contains("execute"));
            }
        });
        passes(1);
        pair.peer().expectEcho();
    }

    /** Leads one client through every event, beside a bystander that came after it. */
    private void assertClosesOnlyItsOwn(String event, Throwable failure, List<Error> escaping, Scripted.Step fault)
            throws IOException {
        Scripted faulty = Scripted.on("data", c -> c.write(ByteBuffer.allocate(65 * KIB)))
                .and("end", c -> {})
                .and(event, fault);
        AeServer server = AeServer.builder(loop).listen(ANY_PORT, () -> probe(probes.isEmpty() ? faulty : ECHO));
        Peer victim = dial(server.address());
        victim.send("x");
        victim.end();
        Peer bystander = dial(server.address());
        List<Error> escaped = new ArrayList<>();
        untilDespite(
                escaped,
                () -> probes.size() == 2
                        && (probes.get(0).isClosed() || probes.get(0).events.contains("end")));
        bystander.expectEcho();
        untilDespite(escaped, server.shutdown(LONG)::isDone);
        assertSame(failure, probes.get(0).cause);
        assertNull(probes.get(1).cause);
        assertEquals(escaping, escaped);
    }

    private void untilDespite(List<Error> escaped, Condition condition) throws IOException {
        try {
            until(condition);
        } catch (StackOverflowError e) {
            escaped.add(e);
            until(condition);
        }
    }

    private static AeHandler throwingOnClose(Runnable fault) {
        return new AeHandler() {
            @Override
            public void onData(AeConnection c, ByteBuffer in) {
                c.write(in);
            }

            @Override
            public void onClose(AeConnection c, Throwable cause) {
                fault.run();
            }
        };
    }
}
