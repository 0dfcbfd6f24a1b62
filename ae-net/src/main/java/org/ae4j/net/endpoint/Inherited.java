package org.ae4j.net.endpoint;

import java.io.IOException;
import java.net.SocketAddress;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.stream.Connection;
import org.ae4j.net.stream.Owner;

/**
 * Opens a connection on a socket that the process has inherited. A socket does not record whether it was accepted or
 * connected, so the caller says which end it is.
 */
public final class Inherited {
    /** An owner's defaults are those of a server, and there is no count of clients to keep. */
    private static final Owner ACCEPTED = new Owner() {};

    private Inherited() {}

    /** Opens the end that was accepted, which is the server in TLS. */
    public static AeConnection accepted(AeEventLoop loop, int fd, Options options, AeHandler handler)
            throws IOException {
        return open(loop, fd, options, handler, ACCEPTED);
    }

    /** Opens the end that connected, which is the client in TLS. */
    public static AeConnection connected(AeEventLoop loop, int fd, Options options, AeHandler handler)
            throws IOException {
        return open(loop, fd, options, handler, new Dialled(null, null));
    }

    /** Opens a socket that the program accepted itself, and that the backend therefore knows already. */
    public static AeConnection serve(AeEventLoop loop, int fd, SocketAddress remote, Options options, AeHandler handler)
            throws IOException {
        Site site = Site.of(loop);
        if (site.incoming().isShut()) {
            throw Site.shutDown("serve");
        }
        Connection connection = site.adopt(fd, null, remote, options, handler, ACCEPTED);
        connection.open(options.tls());
        return connection;
    }

    private static AeConnection open(AeEventLoop loop, int inherited, Options options, AeHandler handler, Owner owner)
            throws IOException {
        Site site = Site.of(loop);
        if ((owner == ACCEPTED ? site.incoming() : site.outgoing()).isShut()) {
            throw Site.shutDown("adopt");
        }
        int fd = options.adopt(loop.io(), inherited, false);
        SocketAddress remote = null;
        try {
            remote = loop.io().remoteAddress(fd);
        } catch (IOException e) {
            // The peer has just reset the connection. What it sent before that must still reach the handler.
        }
        Connection connection = site.adopt(fd, null, remote, options, handler, owner);
        connection.open(options.tls());
        return connection;
    }
}
