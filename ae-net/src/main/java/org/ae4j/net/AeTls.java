package org.ae4j.net;

import static java.util.Objects.requireNonNull;

import java.net.IDN;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SNIHostName;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManagerFactory;
import org.ae4j.net.transport.TlsKeys;
import org.jspecify.annotations.Nullable;

/**
 * How connections use TLS. Give it to {@link AeConnectionOptions#withTls} or to {@link AeConnection#startTls}. The end that
 * accepted the connection is TLS's server, and the one that connected is its client. Immutable, so any thread may use it.
 *
 * <p>By default it allows TLS 1.3 and 1.2. A client sends the name that it dialled (SNI), and checks that the certificate
 * is for that name or address.
 *
 * <pre>{@code
 * SSLContext context = SSLContext.getDefault(); // A server's context must have its key and certificate.
 * AeTls tls = AeTls.of(context).withParameters(p -> p.setApplicationProtocols(new String[] {"h2"}));
 * AeServer.builder(loop).options(AeConnectionOptions.defaults().withTls(tls)).listen(address, handlers);
 * }</pre>
 *
 * <p>An international name is sent and checked in its ASCII form. A handshake may take 256 KiB of input at most, and
 * when many clients connect at once, handshakes get about half of the loop's time. For a fault that the engine did not
 * find itself, such as a time-out or a renegotiation, the peer gets a general alert, or one that it cannot decrypt.
 * Each loop has 240 KiB of buffers for TLS, of which an idle connection holds none.
 */
@SuppressWarnings("exports") // Users need not have JSpecify.
public final class AeTls {
    private final Supplier<SSLContext> contexts;
    private final Consumer<SSLParameters> change;
    private final @Nullable String peerName;
    private final Duration handshakeTimeout;
    private final @Nullable Executor executor;

    private AeTls(
            Supplier<SSLContext> contexts,
            Consumer<SSLParameters> change,
            @Nullable String peerName,
            Duration handshakeTimeout,
            @Nullable Executor executor) {
        this.contexts = contexts;
        this.change = change;
        this.peerName = peerName;
        this.handshakeTimeout = handshakeTimeout;
        this.executor = executor;
    }

    /**
     * Uses the keys, the trust and the provider of this context. Connections that share a context can resume sessions.
     *
     * <p>The JDK's key manager may pick another name's certificate if the keys differ in type, or if a wildcard matches
     * too. To serve several names, use {@link #of(KeyStore, char[])}.
     *
     * @throws IllegalStateException if the context has not been initialised
     */
    public static AeTls of(SSLContext context) {
        var unused = context.getDefaultSSLParameters();
        return from(() -> context);
    }

    /**
     * Uses the keys in this store, which is read once. A server presents the certificate for the name that the client asks
     * for: an exact match, or else a wildcard. For any other name, or none, it presents the one whose alias sorts first.
     *
     * <p>It trusts what is in the store and nothing else: the trusted certificates, and each key's own certificate.
     *
     * <p>One store may mix EC and RSA keys, for one name too. Of a name's certificates, those that are in date come
     * first.
     *
     * @param password that of every key in the store
     * @throws GeneralSecurityException if the store is not loaded or has no private key, or if the password is wrong
     */
    public static AeTls of(KeyStore keys, char[] password) throws GeneralSecurityException {
        KeyManager[] byName = {new TlsKeys(requireNonNull(keys, "keys"), password)};
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(keys);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(byName, trust.getTrustManagers(), null);
        return of(context);
    }

    /**
     * Asks for a context at each handshake, on the connection's loop. To replace a certificate without a restart, let the
     * supplier return a new one.
     */
    public static AeTls from(Supplier<SSLContext> contexts) {
        return new AeTls(requireNonNull(contexts, "contexts"), parameters -> {}, null, Duration.ofSeconds(10), null);
    }

    /**
     * Changes each connection's parameters, to ask for client certificates or to offer ALPN for instance. The consumer
     * runs on the connection's loop. It is given the defaults, with any earlier changes applied, so whatever it does
     * not set stays as it was.
     *
     * <p>A client on the JDK's engine also accepts a certificate for any SNI name that is set here.
     */
    public AeTls withParameters(Consumer<SSLParameters> change) {
        return new AeTls(
                contexts, this.change.andThen(requireNonNull(change, "change")), peerName, handshakeTimeout, executor);
    }

    /**
     * The name or IP address that a client sends and checks, in place of the one that it dialled. A server ignores it.
     *
     * @throws IllegalArgumentException if the name is blank, or cannot be a host's
     */
    public AeTls withPeerName(String name) {
        if (name.isBlank()) {
            throw new IllegalArgumentException("the peer's name is blank");
        }
        return new AeTls(contexts, change, asInCertificates(name), handshakeTimeout, executor);
    }

    /**
     * How long the handshake may take. Default 10 seconds.
     *
     * @throws IllegalArgumentException if the time-out is not positive
     */
    public AeTls withHandshakeTimeout(Duration timeout) {
        if (timeout.isNegative() || timeout.isZero()) {
            throw new IllegalArgumentException("the handshake time-out is not positive: " + timeout);
        }
        return new AeTls(contexts, change, peerName, timeout, executor);
    }

    /**
     * Runs the handshake's delegated tasks on this executor, so that key and trust managers may block. By default they run
     * on the loop. Their time counts towards the handshake's time-out, and a task that is rejected fails its handshake. When a
     * connection closes, a task that has begun is not interrupted, and one that has not never runs.
     */
    public AeTls withExecutor(Executor executor) {
        return new AeTls(contexts, change, peerName, handshakeTimeout, requireNonNull(executor, "executor"));
    }

    /** What {@link #withExecutor} has set. */
    public Optional<Executor> executor() {
        return Optional.ofNullable(executor);
    }

    /** What {@link #withHandshakeTimeout} has set. */
    public Duration handshakeTimeout() {
        return handshakeTimeout;
    }

    /** Creates the engine that an accepted connection would use, which is a way to inspect these settings. */
    public SSLEngine serverEngine() {
        SSLEngine engine = contexts.get().createSSLEngine();
        engine.setUseClientMode(false);
        SSLParameters parameters = defaults(engine);
        change.accept(parameters);
        engine.setSSLParameters(parameters);
        return engine;
    }

    /**
     * Creates the engine that an outgoing connection would use, which is a way to inspect these settings.
     *
     * @param dialled the host's name or IP address, or null if there is none, as for a Unix socket
     * @throws IllegalStateException if there is no name to check the certificate against
     */
    public SSLEngine clientEngine(@Nullable String dialled, int port) {
        String host = peerName != null || dialled == null ? peerName : asInCertificates(dialled);
        SSLEngine engine = contexts.get().createSSLEngine(host, port);
        engine.setUseClientMode(true);
        SSLParameters parameters = defaults(engine);
        parameters.setEndpointIdentificationAlgorithm("HTTPS");
        if (host != null && !host.matches("[\\d.]+|.*:.*")) {
            try {
                parameters.setServerNames(List.of(new SNIHostName(host)));
            } catch (IllegalArgumentException e) {
                // SNI cannot carry every name that resolves, such as one with an underscore. The check decides.
            }
        }
        change.accept(parameters);
        String check = parameters.getEndpointIdentificationAlgorithm();
        if (host == null && check != null && !check.isEmpty()) {
            throw new IllegalStateException(
                    "there is no name to check the server's certificate against: use withPeerName");
        }
        engine.setSSLParameters(parameters);
        return engine;
    }

    /** Certificates have names in ASCII. They omit a trailing dot, and an IPv6 address's brackets and interface. */
    private static String asInCertificates(String name) {
        return IDN.toASCII(name, IDN.ALLOW_UNASSIGNED).replaceAll("^\\[|(%.*|]|\\.)$", "");
    }

    private static SSLParameters defaults(SSLEngine engine) {
        SSLParameters parameters = engine.getSSLParameters();
        List<String> enabled = Arrays.asList(parameters.getProtocols());
        parameters.setProtocols(
                Stream.of("TLSv1.3", "TLSv1.2").filter(enabled::contains).toArray(String[]::new));
        return parameters;
    }
}
