package org.ae4j.net.sim;

import java.net.SocketAddress;

/** Half of a proxy. It passes on bytes, back-pressure, the end of the stream and failure. */
final class Relay extends Party {
    private Relay other;
    private Runnable whenOpen;

    /** The half that faces the client, which connects the other. */
    @SuppressWarnings("FutureReturnValueIgnored") // The world checks that every connect ends.
    static Relay to(World world, SocketAddress upstream) {
        Relay front = new Relay();
        Relay back = new Relay();
        front.other = back;
        back.other = front;
        front.whenOpen = () -> {
            front.connection.pauseReading();
            world.connect(front.connection.loop(), upstream, back).whenComplete((connection, error) -> {
                if (error != null) {
                    front.connection.abort();
                }
            });
        };
        back.whenOpen = back::joinFront;
        return front;
    }

    @Override
    void opened() {
        whenOpen.run();
    }

    @Override
    void got(int count) {
        other.send(count);
        if (!other.connection.isWritable()) {
            connection.pauseReading();
        }
    }

    @Override
    void drained() {
        other.connection.resumeReading();
    }

    @Override
    void peerEnded() {
        other.connection.shutdownOutput();
    }

    @Override
    void finished() {
        if ((cause != null || !ended) && other.connection != null) {
            other.connection.abort();
        }
    }

    private void joinFront() {
        if (other.closed) {
            connection.abort();
        } else {
            other.connection.resumeReading();
        }
    }
}
