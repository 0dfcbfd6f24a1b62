package org.ae4j.examples;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.InetAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.WebSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** {@code ./demo http} against clients that share no code with it. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HttpCommandTest {
    private static final byte[] BODY = new byte[300_007];

    @TempDir
    static Path directory;

    private static Program clear;
    private static Program secure;
    private static SSLContext trust;

    @BeforeAll
    static void start() throws Exception {
        clear = Program.demo(directory, "128m", "http", "--port", "0");
        Identity identity = Identity.root();
        Identity.write(directory, "cert.pem", identity.certificatePem());
        Identity.write(directory, "key.pem", identity.pkcs8Pem());
        secure = Program.demo(
                directory, "128m", "http", "--port", "0", "--tls-cert", "cert.pem", "--tls-key", "key.pem");
        new Random(1).nextBytes(BODY);
        Files.write(directory.resolve("body"), BODY);
        KeyStore roots = KeyStore.getInstance("PKCS12");
        roots.load(null, null);
        roots.setCertificateEntry("root", identity.certificate());
        TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
        managers.init(roots);
        trust = SSLContext.getInstance("TLS");
        trust.init(null, managers.getTrustManagers(), null);
    }

    @AfterAll
    static void stop() {
        clear.close();
        secure.close();
    }

    @ParameterizedTest
    @CsvSource({"http, --http1.1, 1.1", "http, --http2-prior-knowledge, 2", "https, --http1.1, 1.1", "https, --http2, 2"
    })
    void curlGetsItsBodyBack(String scheme, String flag, String version) throws Exception {
        String command = "curl -sS --noproxy * --cacert cert.pem -w %{http_version} -o back --data-binary @body ";
        assertEquals(version, outputOf(command + flag + " " + url(scheme) + "/echo"));
        assertArrayEquals(BODY, Files.readAllBytes(directory.resolve("back")));
    }

    /** curl 7.88 cannot take a long reply to the request that upgrades. */
    @Test
    void curlUpgradesToHttp2() throws Exception {
        assertEquals("Hello from ae4j\n2", outputOf("curl -sS --noproxy * -w %{http_version} --http2 " + url("http")));
    }

    @ParameterizedTest
    @CsvSource({"http, -m 10", "https, -m 10", "http, --h1 -m 16"})
    void h2loadSeesNoFailure(String scheme, String flags) throws Exception {
        String report = outputOf("h2load -n 200 -c 4 " + flags + " " + url(scheme) + "/");
        assertTrue(report.contains("200 succeeded, 0 failed") && report.contains("200 2xx"), report);
    }

    @ParameterizedTest
    @CsvSource({"http, -u", "http, -w 10", "https, -w 10"})
    void nghttpIsGreeted(String scheme, String flags) throws Exception {
        assertTrue(outputOf("nghttp " + flags + " " + url(scheme) + "/").endsWith("Hello from ae4j\n"));
    }

    @ParameterizedTest
    @CsvSource({"http, HTTP_1_1", "http, HTTP_2", "https, HTTP_2"})
    void theJdksClientGetsItsBodyBack(String scheme, HttpClient.Version version) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url(scheme) + "/echo"))
                .version(version)
                .POST(HttpRequest.BodyPublishers.ofByteArray(BODY))
                .build();
        HttpResponse<byte[]> reply = client().send(request, HttpResponse.BodyHandlers.ofByteArray());
        assertEquals(version, reply.version());
        assertArrayEquals(BODY, reply.body());
    }

    @ParameterizedTest
    @ValueSource(strings = {"http", "https"})
    void theJdksWebSocketGetsItsMessageBackAndClosesCleanly(String scheme) throws Exception {
        CompletableFuture<String> heard = new CompletableFuture<>();
        WebSocket.Listener listener = new WebSocket.Listener() {
            private final StringBuilder text = new StringBuilder();

            @Override
            public CompletionStage<?> onText(WebSocket socket, CharSequence part, boolean last) {
                text.append(part);
                socket.request(1);
                return null;
            }

            @Override
            public CompletionStage<?> onClose(WebSocket socket, int status, String reason) {
                heard.complete(status + " " + text);
                return null;
            }

            @Override
            public void onError(WebSocket socket, Throwable error) {
                heard.completeExceptionally(error);
            }
        };
        String message = "hello ".repeat(20_000);
        URI address = URI.create(url(scheme).replace("http", "ws") + "/ws");
        WebSocket socket =
                client().newWebSocketBuilder().buildAsync(address, listener).get();
        socket.sendText(message, true)
                .get()
                .sendClose(WebSocket.NORMAL_CLOSURE, "")
                .get();
        assertEquals("1000 " + message, heard.get());
    }

    @Test
    void pipelinedRequestsAreAnsweredInOrderUpToOneThatIsMalformed() throws Exception {
        try (Socket socket = new Socket(
                InetAddress.getByAddress(new byte[] {127, 0, 0, 1}),
                URI.create(url("http")).getPort())) {
            String requests =
                    "HEAD / |GET /none |PUT / |GET / ".replace("|", "HTTP/1.1\r\nHost: a\r\n\r\n") + "nonsense\r\n\r\n";
            socket.getOutputStream().write(requests.getBytes(US_ASCII));
            assertEquals(
                    "[200, 404, 405, 400]",
                    new String(socket.getInputStream().readAllBytes(), US_ASCII)
                            .lines()
                            .filter(line -> line.startsWith("HTTP/"))
                            .map(line -> line.substring(9, 12))
                            .toList()
                            .toString());
        }
    }

    private static HttpClient client() {
        return HttpClient.newBuilder()
                .proxy(HttpClient.Builder.NO_PROXY)
                .sslContext(trust)
                .build();
    }

    private static String url(String scheme) throws Exception {
        return scheme + "://"
                + (scheme.equals("http") ? clear : secure)
                        .awaitOutput("listening on (\\S+) ")
                        .group(1);
    }

    private static String outputOf(String command) throws Exception {
        String[] words = command.split(" ", -1);
        try (Program client = Program.installed(directory, words[0], Arrays.copyOfRange(words, 1, words.length))) {
            assertEquals(0, client.awaitExit(), client.output());
            return client.output();
        }
    }
}
