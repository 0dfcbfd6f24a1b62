package org.ae4j.net;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofSeconds;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.ae4j.net.tls.Identity.FORGED;
import static org.ae4j.net.tls.Identity.LOCALHOST;
import static org.ae4j.net.tls.Identity.OTHER;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.net.SocketTimeoutException;
import java.security.cert.X509Certificate;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.stream.Stream;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import javax.net.ssl.TrustManager;
import javax.net.ssl.X509TrustManager;
import org.ae4j.net.tls.Engine;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class TlsExecutorTest extends TlsFixture {
    private static final Executor THREADS = task -> new Thread(task).start();

    private final CompletableFuture<Void> asked = new CompletableFuture<>();
    /** If the loop touches a locked engine, this ends the wait with a failure. */
    private final CompletableFuture<Void> answer = new CompletableFuture<Void>().orTimeout(60, SECONDS);

    static Stream<?> backends() {
        return onOneBackend().limit(1);
    }

    @AfterEach
    void releaseTheThread() {
        assertFalse(answer.isCompletedExceptionally(), "the loop waited for the trust manager");
        answer.complete(null);
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c29_othersAreServedWhileATrustManagerBlocks(String protocol) throws Exception {
        Peer peer = blockedClient(serveBlocking(), protocol);
        tlsPair(ECHO).peer().expectEcho();
        assertSleeps();
        answer.complete(null);
        peer.expectEcho();
    }

    @Test
    void c29_whatAClientSendsMeanwhileIsKeptThoughItEnds() throws Exception {
        Peer peer = blockedClient(serveBlocking(), TLS_13);
        peer.send("early");
        peer.end();
        passes(10);
        assertSleeps();
        answer.complete(null);
        peer.expectLast("early");
    }

    @Test
    void c29_theTimeOutDoesNotWaitForATask() throws Exception {
        Peer peer = blockedClient(serveBlocking(), TLS_13);
        skip(ofSeconds(11));
        assertInstanceOf(SocketTimeoutException.class, handshakeFailure());
        assertThrows(SSLException.class, peer::receiveToEnd);
    }

    @Test
    void c29_aCloseDoesNotWaitForATaskWhoseEndThenChangesNothing() throws Exception {
        AeServer server = serveBlocking();
        blockedClient(server, TLS_13);
        await(server.shutdown(ofMillis(50)));
        answer.complete(null);
        assertMentions("shutdown", handshakeFailure());
        assertEquals(0, spy.sockets());
    }

    @Test
    void c29_aTaskThatHasNotBegunIsDroppedWithItsConnect() throws Exception {
        Queue<Runnable> queue = new ArrayDeque<>();
        answer.complete(null);
        AeTls tls = blocking().withExecutor(queue::add);
        var connect = connect("localhost", serveTls(NARROW, ECHO).address(), tls, ECHO);
        until(() -> !queue.isEmpty());
        // The first task takes the server's hello, and the second its certificate.
        queue.remove().run();
        until(() -> !queue.isEmpty());
        connect.cancel(false);
        handshakeFailure();
        queue.remove().run();
        passes(3);
        assertFalse(asked.isDone());
    }

    @Test
    void c29_aRejectedTaskFailsItsHandshake() throws IOException {
        RuntimeException full = new RejectedExecutionException("full");
        AeTls tls = tls(LOCALHOST).withExecutor(task -> {
            throw full;
        });
        Peer peer = secure(dial(serve(NARROW.withTls(tls), ECHO).address()), client(TLS_13));
        assertSame(full, handshakeFailure().getCause());
        expectAlert(peer);
    }

    @ParameterizedTest
    @ValueSource(strings = {TLS_13, TLS_12})
    void c29_aClientsTasksGiveTheSameOutcomesOnAnyExecutor(String protocol) throws IOException {
        for (Executor executor : new Executor[] {THREADS, Runnable::run}) {
            AeTls tls = AeTls.of(Engine.JDK.context())
                    .withExecutor(executor)
                    .withParameters(p -> p.setProtocols(new String[] {protocol}));
            BareListener listener = listener(ANY_PORT, 4);
            var refused = connect("localhost", listener.address(), tls, ECHO);
            Peer forger = secure(listener.accept(), server(FORGED));
            assertNames("signature|path", failureOf(refused));
            expectAlert(forger);
            // The second of these resumes the session of the first.
            for (int i = 0; i < 2; i++) {
                var connect = connect("localhost", listener.address(), tls, ECHO);
                secure(listener.accept(), server(LOCALHOST)).expectEcho();
                await(connect);
            }
        }
    }

    private Peer blockedClient(AeServer server, String protocol) throws IOException {
        Peer peer = secure(dial(server.address()), client(Engine.JDK.context(OTHER), "localhost", protocol));
        until(asked::isDone);
        return peer;
    }

    private AeServer serveBlocking() throws Exception {
        return serve(
                NARROW.withTls(blocking().withExecutor(THREADS).withParameters(p -> p.setNeedClientAuth(true))), ECHO);
    }

    private AeTls blocking() throws Exception {
        KeyManagerFactory keys = KeyManagerFactory.getInstance("PKIX");
        keys.init(Engine.store(LOCALHOST), new char[] {'x'});
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(keys.getKeyManagers(), new TrustManager[] {new BlockingTrust()}, null);
        return AeTls.of(context);
    }

    private final class BlockingTrust implements X509TrustManager {
        @Override
        public void checkClientTrusted(X509Certificate[] chain, String type) {
            asked.complete(null);
            answer.join();
        }

        @Override
        public void checkServerTrusted(X509Certificate[] chain, String type) {
            checkClientTrusted(chain, type);
        }

        @Override
        public X509Certificate[] getAcceptedIssuers() {
            return new X509Certificate[0];
        }
    }
}
