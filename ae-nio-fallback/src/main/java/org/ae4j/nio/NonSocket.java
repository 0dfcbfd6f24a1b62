package org.ae4j.nio;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.channels.Channel;

/** A file or a pipe's end, which has no address and no options. */
abstract class NonSocket extends Endpoint {
    NonSocket(Channel channel) {
        super(channel);
    }

    @Override
    SocketAddress localAddress() throws IOException {
        throw noConnection();
    }

    @Override
    Options options() throws IOException {
        throw noConnection();
    }

    @Override
    SocketException noConnection() {
        return new SocketException("Socket operation on non-socket");
    }
}
