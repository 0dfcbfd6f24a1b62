package org.ae4j.net.transport;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.net.buffer.Workspace;
import org.jspecify.annotations.Nullable;

/** What one loop's connected sockets have in common. It makes transports of them. */
public record Sockets(AeEventLoop loop, AeIo io, Workspace workspace) {
    /** Takes over a descriptor. The local address is null if only the kernel knows it, and the remote one if nobody does. */
    public Transport adopt(int fd, @Nullable SocketAddress local, @Nullable SocketAddress remote) {
        return new SocketTransport(this, fd, local, remote);
    }

    /** Sends a short message, if the socket takes it at once, and closes the socket. */
    public void turnAway(int fd, byte[] message) {
        try {
            if (message.length > 0) {
                ByteBuffer buffer = workspace.stage(message.length);
                io.write(fd, buffer.put(0, message, 0, buffer.limit()));
                // Closing with a request unread would send a reset, which can overtake the message.
                io.read(fd, buffer.clear());
            }
        } catch (IOException e) {
            // The client has gone already.
        } finally {
            io.close(fd);
        }
    }

    /** Tells the backend of an exception that a handler has thrown, for its trace. */
    public void noteCaught(Exception thrown) {
        io.noteCaught(thrown);
    }
}
