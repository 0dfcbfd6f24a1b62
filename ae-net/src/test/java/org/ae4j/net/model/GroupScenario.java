package org.ae4j.net.model;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;
import org.ae4j.net.AeConnectionOptions;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.net.AeServer;
import org.ae4j.net.model.Errand.Plan;
import org.ae4j.net.model.Errand.Source;

/**
 * One seed on a group, which is shut down with replies under way (C19). Its loops have their own threads and a real
 * clock, so they cannot be stepped. Instead all peers are healthy and all time-outs are long, and so the four rules
 * leave one outcome in any order of events: each client gets its whole reply and a clean end, and no cause is given.
 */
final class GroupScenario implements AutoCloseable {
    static final Content REPLY = new Content(0);

    private static final int PATIENCE_SECONDS = 40;
    private static final int BUFFER = 16 << 10;

    final List<Plan> plans = new ArrayList<>();
    final List<CompletableFuture<Throwable>> causes = new ArrayList<>();
    final ByteBuffer broadcast = REPLY.piece(0, Content.LONGEST_PIECE);
    final ExecutorService threads = Executors.newCachedThreadPool();
    final CountDownLatch underWay;
    final AeLoopGroup group;
    final SocketAddress upstream;

    private final Scratch scratch = new Scratch();
    private final CountDownLatch shuttingDown = new CountDownLatch(1);
    private final AeLoopGroup outside;
    private final SocketAddress server;

    GroupScenario(String backend, long seed) throws IOException {
        Dice dice = new Dice(seed);
        for (int left = dice.between(4, 12); left > 0; left--) {
            Source source = dice.oneIn(4) ? Source.BROADCAST : dice.pick(Source.values());
            boolean shared = source == Source.BROADCAST;
            int chunk = dice.size(BUFFER);
            int length = shared ? broadcast.remaining() : Math.min(4 * BUFFER, chunk * dice.between(1, 50));
            plans.add(new Plan(source, length, chunk, dice.oneIn(2), shared || dice.oneIn(2)));
            causes.add(new CompletableFuture<>());
        }
        underWay = new CountDownLatch(plans.size());
        outside = AeLoopGroup.start(1, "upstream", builder -> builder.backend(backend));
        upstream = AeServer.builder(outside)
                .listen(World.ANY_PORT, () -> (c, in) -> c.write(in))
                .address();
        group = AeLoopGroup.start(dice.between(2, 4), "model", builder -> builder.backend(backend));
        server = AeServer.builder(group)
                .options(AeConnectionOptions.defaults()
                        .withSocketOption(SO_SNDBUF, BUFFER)
                        .withHighWaterMark(dice.size(BUFFER))
                        .withMaxTotal(2L * broadcast.remaining()))
                .listen(
                        dice.oneIn(3) ? UnixDomainSocketAddress.of(scratch.newPath()) : World.ANY_PORT,
                        () -> new Errand(this))
                .address();
    }

    void play() throws InterruptedException, ExecutionException, TimeoutException {
        List<Future<Integer>> clients = new ArrayList<>();
        for (int number = 0; number < plans.size(); number++) {
            int current = number;
            clients.add(threads.submit(() -> fetch(current)));
        }
        assertTrue(underWay.await(PATIENCE_SECONDS, SECONDS), "C17: a request is never served");
        // From a loop's own thread the call does not wait.
        group.next().execute(() -> {
            group.shutdown(Duration.ofHours(1));
            shuttingDown.countDown();
        });
        for (int number = 0; number < plans.size(); number++) {
            Plan plan = plans.get(number);
            int received = clients.get(number).get(PATIENCE_SECONDS, SECONDS);
            Throwable cause = causes.get(number).get(PATIENCE_SECONDS, SECONDS);
            assertNull(cause, "rules 1 to 4: a healthy peer's connection has a cause: " + plan);
            assertEquals(plan.length(), received, "rule 2 (C3, C19): the reply was cut short: " + plan);
        }
        for (var loop : group.loops()) {
            assertTrue(loop.awaitClosed(Duration.ofSeconds(PATIENCE_SECONDS)), "C19: the shutdown never ends");
        }
    }

    @Override
    public void close() throws IOException {
        group.shutdown(Duration.ZERO);
        outside.shutdown(Duration.ZERO);
        threads.shutdownNow();
        scratch.close();
    }

    /** Returns how much came before a clean end, or -1 for a reset. */
    private int fetch(int number) throws IOException, InterruptedException {
        Plan plan = plans.get(number);
        boolean unix = server instanceof UnixDomainSocketAddress;
        try (SocketChannel socket = unix ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open()) {
            socket.setOption(SO_RCVBUF, 4 * BUFFER).connect(server);
            socket.write(ByteBuffer.wrap(new byte[] {(byte) number}));
            if (plan.halfCloses()) {
                socket.shutdownOutput();
            }
            if (plan.readsLate()) {
                shuttingDown.await();
            }
            return readToTheEnd(socket);
        }
    }

    private static int readToTheEnd(SocketChannel socket) {
        int received = 0;
        try {
            for (ByteBuffer in = ByteBuffer.allocate(4 * BUFFER);
                    socket.read(in.clear()) >= 0;
                    received += in.limit()) {
                assertTrue(REPLY.matches(received, in.flip()), "C1: the peer got the wrong bytes");
            }
            return received;
        } catch (IOException reset) {
            return -1;
        }
    }
}
