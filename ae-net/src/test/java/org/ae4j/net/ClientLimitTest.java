package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** How many sockets a server holds. */
class ClientLimitTest extends NetFixture {
    @ParameterizedTest
    @ValueSource(strings = {"", "full"})
    void c16_refusesAndCountsClientsPastTheMost(String refusal) throws IOException {
        AeServer server = AeServer.builder(loop)
                .maxClients(1)
                .refusal(text(refusal).array())
                .listen(ANY_PORT, () -> probe(ECHO));
        Pair first = join(server);
        dial(server.address()).expectLast(refusal);
        dial(server.address()).expectLast(refusal);
        first.peer().expectEcho();
        first.peer().close();
        until(() -> server.clients() == 0);
        join(server).peer().expectEcho();
        assertEquals(2, server.refused());
        assertEquals(2, server.accepted());
    }

    @Test
    void c16_aClientThatReplacesOneWhichHasJustLeftIsNotRefused() throws IOException {
        AeServer server = AeServer.builder(loop).maxClients(1).listen(ANY_PORT, () -> ECHO);
        Peer last = dial(server.address());
        for (int i = 0; i < 5; i++) {
            last.expectEcho();
            Peer next = dial(server.address());
            last.close();
            last = next;
        }
        assertEquals(0, server.refused());
    }

    @Test
    void c16_aRefusedClientThatHasSpokenGetsTheRefusal() throws IOException {
        AeServer server = AeServer.builder(loop)
                .maxClients(1)
                .refusal(text("full").array())
                .listen(ANY_PORT, () -> probe(ECHO));
        join(server);
        Peer eager = dial(server.address());
        eager.send("hello");
        eager.expectLast("full");
    }

    @Test
    void c16_aFactoryThatThrowsCostsOneClient() throws IOException {
        RuntimeException failure = new IllegalStateException();
        AtomicInteger made = new AtomicInteger();
        AeServer server = AeServer.builder(loop).maxClients(1).listen(ANY_PORT, () -> {
            if (made.getAndIncrement() == 0) {
                throw failure;
            }
            return ECHO;
        });
        dial(server.address()).expectLast("");
        takeLogged(failure);
        dial(server.address()).expectEcho();
    }

    @Test
    void c16_aGroupKeepsOneMaxClients() throws IOException {
        AeServer server = AeServer.builder(group(3)).maxClients(4).listen(ANY_PORT, () -> ECHO);
        for (int i = 0; i < 10; i++) {
            dial(server.address());
        }
        until(() -> server.refused() == 6);
        assertEquals(4, server.clients());
    }

    @Test
    void c16_clientsThatReadAndStayOpenMakeWayForNewOnes() throws IOException {
        AeServer server = AeServer.builder(loop).maxClients(10).listen(ANY_PORT, ClientLimitTest::replyingAndClosing);
        for (int i = 0; i < 1000; i++) {
            dialPlainly(server.address()).expectLast("reply");
            assertTrue(spy.sockets() <= 20, "sockets: " + spy.sockets());
        }
        assertEquals(0, server.refused());
    }

    @Test
    void c16_aClosingSocketOnAnyLoopOfAGroupMakesWay() throws IOException {
        AeServer server =
                AeServer.builder(group(3)).maxClients(6).listen(ANY_PORT, ClientLimitTest::replyingAndClosing);
        for (int i = 0; i < 24; i++) {
            dialPlainly(server.address()).expectLast("reply");
        }
        assertEquals(0, server.refused());
    }

    @Test
    void c16_aClosingSocketWhoseOutputIsNotDeliveredKeepsItsPlace() throws IOException {
        AeServer server = serveOneAtATime();
        Pair closing = withOutputInTheKernel(server);
        closing.connection().close();
        Peer refused = dial(server.address());
        elapse(ofSeconds(1));
        refused.expectLast("full");
        assertArrayEquals(noise(IN_KERNEL), closing.peer().receiveToEnd());
        assertNull(causeOf(closing));
    }

    @Test
    void c16_aNewClientWaitsBrieflyForADelivery() throws IOException {
        AeServer server = serveOneAtATime();
        Pair closing = withOutputInTheKernel(server);
        closing.connection().close();
        Peer waiting = dial(server.address());
        passes(3);
        waiting.expectSilence();
        assertArrayEquals(noise(IN_KERNEL), closing.peer().receiveToEnd());
        closing.peer().close();
        waiting.expectEcho();
        until(() -> spy.sockets() == 1);
    }

    @Test
    void c16_aCrowdThatWaitsOrIsRefusedHoldsNoSockets() throws IOException {
        AeServer server = serveOneAtATime();
        withOutputInTheKernel(server).connection().close();
        for (int i = 0; i < 50; i++) {
            dial(server.address());
            passes(1);
            assertTrue(spy.sockets() <= 2, "sockets: " + spy.sockets());
        }
        elapse(ofSeconds(2));
        assertEquals(50, server.refused());
        assertEquals(1, spy.sockets());
    }

    private static AeHandler replyingAndClosing() {
        return Scripted.on("open", c -> {
            c.write(text("reply"));
            c.close();
        });
    }

    private AeServer serveOneAtATime() throws IOException {
        return AeServer.builder(loop)
                .options(DEEP)
                .maxClients(1)
                .refusal(text("full").array())
                .listen(ANY_PORT, () -> probe(ECHO));
    }
}
