package org.ae4j.net.sim;

import static java.time.Duration.ofMillis;

import java.io.IOException;

/** Does something at random in every callback, and from timers. */
final class Erratic extends Party {
    private final World world;
    private boolean shutDown;

    Erratic(World world) {
        this.world = world;
    }

    @Override
    void opened() {
        for (int i = 0; i < 8; i++) {
            connection.loop().after(world.upTo(ofMillis(500)), this::act);
        }
        act();
    }

    @Override
    void got(int count) throws IOException {
        if (world.random.nextInt(100) == 0) {
            throw new IOException("a bad request");
        }
        act();
    }

    @Override
    void drained() {
        act();
    }

    @Override
    void peerEnded() {
        act();
    }

    @Override
    void finished() {
        act();
    }

    private void act() {
        switch (world.random.nextInt(40)) {
            case 0 -> connection.abort();
            case 1 -> connection.close();
            case 2, 3 -> {
                shutDown = true;
                connection.shutdownOutput();
            }
            case 4, 5, 6 -> connection.pauseReading();
            case 7, 8, 9, 10, 11, 12, 13, 14 -> connection.resumeReading();
            default -> {
                if (!shutDown && sent < 10_000) {
                    send(world.random.nextInt(2_500));
                }
            }
        }
    }
}
