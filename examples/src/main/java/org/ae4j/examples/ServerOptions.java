package org.ae4j.examples;

import java.io.IOException;
import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLContext;
import org.ae4j.Ae;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeTls;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every example server takes. */
final class ServerOptions {
    @Option(names = "--bind", paramLabel = "ADDR", description = "The address to listen on (default: 127.0.0.1).")
    String bind = "127.0.0.1";

    @Option(names = "--backend", paramLabel = "NAME", description = "The backend (default: the best available).")
    @Nullable
    String backend;

    @Option(names = "--tls-cert", paramLabel = "FILE", description = "Serve TLS, with this PEM certificate chain.")
    @Nullable
    Path certificates;

    @Option(
            names = "--tls-key",
            paramLabel = "FILE",
            description = "The certificate's private key, in PEM and unencrypted. It may be in the same file.")
    @Nullable
    Path key;

    boolean usesTls() {
        return certificates != null || key != null;
    }

    /** The defaults, with TLS if it was asked for. ALPN then offers the protocols, with the preferred one first. */
    AeConnectionOptions connections(String... protocols) throws IOException {
        if (!usesTls()) {
            return AeConnectionOptions.defaults();
        }
        if (certificates == null || key == null) {
            throw new IllegalArgumentException("TLS needs both --tls-cert and --tls-key, which may name one file");
        }
        try {
            SSLContext context = SSLContext.getInstance("TLS");
            context.init(Pem.keyManagers(certificates, key), null, null);
            return AeConnectionOptions.defaults()
                    .withTls(AeTls.of(context).withParameters(p -> p.setApplicationProtocols(protocols)));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot use " + certificates + " with " + key + ": " + e.getMessage(), e);
        }
    }

    Ae.Builder loops() {
        return applyTo(Ae.builder());
    }

    Ae.Builder applyTo(Ae.Builder loops) {
        return backend == null ? loops : loops.backend(backend);
    }

    InetSocketAddress address(int port) throws UnknownHostException {
        return new InetSocketAddress(InetAddress.getByName(bind), port);
    }

    static void announce(String server, SocketAddress address, String backend) {
        System.out.println(server + " server listening on " + describe(address) + " (backend " + backend + ")");
    }

    private static String describe(SocketAddress address) {
        if (!(address instanceof InetSocketAddress internet)) {
            return address.toString();
        }
        String host = internet.getAddress().getHostAddress();
        return (internet.getAddress() instanceof Inet6Address ? "[" + host + "]" : host) + ":" + internet.getPort();
    }
}
