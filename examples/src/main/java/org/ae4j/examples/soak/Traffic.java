package org.ae4j.examples.soak;

import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.Objects;
import java.util.SplittableRandom;
import org.ae4j.AeEventLoop;
import org.ae4j.net.AeClient;
import org.jspecify.annotations.Nullable;

/** Decides which clients send, how much, and which leave and are replaced. It runs on the clients' loop. */
final class Traffic implements Talker.Listener {
    /** How many clients may be connecting at once, which is well within the server's backlog. */
    private static final int MOST_CONNECTING = 1000;
    /** How many clients may leave in one tick. The server's end of each keeps its descriptor a moment longer. */
    private static final int MOST_LEAVING = 64;

    private static final int LARGEST = 8 << 20;

    private final AeEventLoop loop;
    private final SocketAddress server;
    private final Duration patience;
    private final Faults faults;
    private final @Nullable Talker[] talkers;
    private final SplittableRandom random = new SplittableRandom();
    private final ByteBuffer message = ByteBuffer.allocateDirect(LARGEST);
    private int filled;
    private boolean finishing;

    long opened;
    long closed;
    long messages;
    long bytes;

    Traffic(AeEventLoop loop, SocketAddress server, Soak.Plan plan, Faults faults) {
        this.loop = loop;
        this.server = server;
        this.patience = plan.patience();
        this.faults = faults;
        this.talkers = new Talker[plan.connections()];
    }

    void connectSome() {
        while (filled < talkers.length && filled - opened < MOST_CONNECTING) {
            connect(filled++);
        }
    }

    /**
     * Picks this many clients, and has the idle ones send. One in fifty then leaves while its message is on the way.
     */
    void step(int count, boolean withLarge) {
        for (int i = 0, left = 0; i < count; i++) {
            Talker talker = talkers[random.nextInt(talkers.length)];
            if (talker == null || !talker.isIdle()) {
                continue;
            }
            speak(talker, withLarge);
            if (random.nextInt(50) == 0 && left++ < MOST_LEAVING) {
                if (random.nextBoolean()) {
                    talker.halfClose();
                } else {
                    talker.leaveWithoutReading(random.nextBoolean());
                }
            }
        }
    }

    /** Closes the clients that are idle. Call it until none is left. */
    void finish() {
        finishing = true;
        for (Talker talker : talkers) {
            if (talker != null && talker.isIdle()) {
                talker.halfClose();
            }
        }
    }

    boolean isFinished() {
        return Arrays.stream(talkers).allMatch(Objects::isNull);
    }

    @Override
    public void opened() {
        opened++;
    }

    @Override
    public void checked(int count) {
        bytes += count;
    }

    @Override
    public void closed(int slot) {
        closed++;
        talkers[slot] = null;
        // Reconnecting at once reuses the descriptor's number while events of the old socket may still be pending.
        if (!finishing) {
            connect(slot);
        }
    }

    /**
     * Sends a message: mostly a short one, sometimes more than one read takes, and rarely more than the kernel holds.
     */
    private void speak(Talker talker, boolean withLarge) {
        int luck = random.nextInt(withLarge ? 0 : 20, 20_000);
        int most = luck == 0 ? LARGEST : luck < 20 ? 256 << 10 : luck < 1000 ? 4096 : 256;
        talker.send(message.clear().limit(1 + random.nextInt(most)));
        if (luck < 5) {
            talker.lookAway(Duration.ofMillis(Soak.TICK_MILLIS));
        }
        messages++;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A failure becomes a fault.
    private void connect(int slot) {
        Talker talker = new Talker(slot, random.nextLong(), faults, this);
        talkers[slot] = talker;
        AeClient.connect(loop, server, patience, talker).whenComplete((connection, failure) -> {
            if (failure != null) {
                faults.add("a connect failed", failure);
            }
        });
    }
}
