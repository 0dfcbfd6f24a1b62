package org.ae4j.examples;

import java.net.Inet6Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnknownHostException;
import org.ae4j.Ae;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that every example server takes. */
final class ServerOptions {
    @Option(names = "--bind", paramLabel = "ADDR", description = "The address to listen on (default: 127.0.0.1).")
    String bind = "127.0.0.1";

    @Option(names = "--backend", paramLabel = "NAME", description = "The backend (default: the best available).")
    @Nullable
    String backend;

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
