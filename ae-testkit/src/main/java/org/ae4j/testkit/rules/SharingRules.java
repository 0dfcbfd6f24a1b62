package org.ae4j.testkit.rules;

import static java.net.StandardSocketOptions.SO_KEEPALIVE;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.testkit.rules.Descriptors.ANY_PORT;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Phaser;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.ae4j.AeIo;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** S4: loops on different threads share nothing that a program can see, such as a static buffer. */
public abstract class SharingRules extends Rules {
    private static final int LOOPS = 3, ROUNDS = 200;
    /** Large enough that most of a call's time goes on its bytes, and small enough that no write is short. */
    private static final int SIZE = 4_000;

    /** One loop's part in a test. Each has its own number. */
    private record Lane(int number, AeIo io, Descriptors fds) {
        ByteBuffer bytes(int size) {
            return Payload.random(number * SIZE, size);
        }
    }

    /** Opens what a lane needs, and returns one round of its work. */
    private interface Work {
        Step prepare(Lane lane) throws IOException;
    }

    @Test
    void s4_loopsOnSeveralThreadsReadAndWriteTheirOwnBytes() throws IOException {
        inEveryLane(lane -> {
            Pair pair = lane.fds.pair();
            List<ByteBuffer> kinds = Buffers.writable(lane.bytes(SIZE));
            return () -> {
                // The first is on the heap, and the second is direct.
                for (ByteBuffer kind : kinds.subList(0, 2)) {
                    ByteBuffer from = kind.duplicate();
                    expectBytes(lane, pair, () -> lane.io.write(pair.far(), from));
                }
            };
        });
    }

    @Test
    void s4_soDoTheirGatheringWrites() throws IOException {
        inEveryLane(lane -> {
            Pair pair = lane.fds.pair();
            return () -> {
                ByteBuffer all = lane.bytes(SIZE);
                ByteBuffer[] parts = {all.slice(0, 1 + lane.number), all.position(1 + lane.number)};
                expectBytes(lane, pair, () -> lane.io.write(pair.far(), parts, 0, 2));
            };
        });
    }

    @Test
    void s4_soDoTheirTransfers() throws IOException {
        inEveryLane(lane -> {
            Pair source = lane.fds.pair(), target = lane.fds.pair();
            ByteBuffer rest = ByteBuffer.allocate(SIZE);
            return () -> {
                ByteBuffer from = lane.bytes(SIZE);
                expectBytes(lane, target, () -> {
                    lane.io.write(source.far(), from);
                    lane.io.transfer(source.near(), target.far(), rest);
                    lane.io.write(target.far(), rest.flip());
                    rest.compact();
                });
            };
        });
    }

    @Test
    void s4_soDoTheirDatagrams() throws IOException {
        require(Capability.DATAGRAMS);
        inEveryLane(lane -> {
            int socket = lane.fds.own(lane.io.bindDatagram(ANY_PORT));
            SocketAddress own = lane.io.localAddress(socket);
            ByteBuffer into = ByteBuffer.allocate(SIZE);
            return () -> {
                assertTrue(lane.io.send(socket, lane.bytes(1_000), own), "an idle socket must take a datagram");
                lane.fds.await(socket, READABLE);
                assertEquals(own, lane.io.receiveFrom(socket, into.clear()), "a datagram must name its own sender");
                Payload.expectSame(lane.bytes(1_000), into.flip());
            };
        });
    }

    @Test
    void s4_loopsOnSeveralThreadsGetTheirOwnAnswers() throws IOException {
        inEveryLane(lane -> {
            Pair pair = lane.fds.tcpPair();
            SocketAddress near = lane.io.localAddress(pair.near());
            boolean keepAlive = lane.number % 2 == 0;
            boolean readsOptions = readsOptions(lane.io, pair.near());
            return () -> {
                assertEquals(near, lane.io.localAddress(pair.near()), "a socket must keep its own address");
                assertEquals(near, lane.io.remoteAddress(pair.far()), "a socket must keep its own peer");
                lane.io.setOption(pair.near(), SO_KEEPALIVE, keepAlive);
                if (readsOptions) {
                    assertEquals(keepAlive, lane.io.getOption(pair.near(), SO_KEEPALIVE), "an option must hold");
                }
            };
        });
    }

    @Test
    void s4_pollersOnSeveralThreadsReportTheirOwnFds() throws IOException {
        inEveryLane(lane -> {
            BarePoller poller = barePoller();
            int fd = lane.fds.readyPair().near();
            return () -> {
                poller.watch(fd, READABLE);
                assertEquals(Map.of(fd, READABLE), poller.expectPromptPoll("a poller must report its own ready fd"));
                poller.watch(fd, NONE);
            };
        });
    }

    @Test
    void s4_aPollInTheMiddleOfAnotherChangesNoneOfItsReports() throws IOException {
        BarePoller one = barePoller(), other = barePoller();
        Map<Integer, Integer> ofOne = watchTwoReadyFds(one), ofOther = watchTwoReadyFds(other);
        CompletableFuture<Boolean> begun = new CompletableFuture<>(), done = new CompletableFuture<>();
        Worker worker = Worker.start(() -> {
            begun.join();
            try {
                assertEquals(ofOther, other.poll(0), "a poller must report its own ready fds");
            } finally {
                done.complete(true);
            }
        });
        // A backend may hold a lock while it reports, so the wait for the other poll is short.
        Map<Integer, Integer> reported = one.poll(0, () -> {
            begun.complete(true);
            done.completeOnTimeout(false, 50, MILLISECONDS).join();
        });
        begun.complete(true);
        join(worker, "the other poll to end");
        assertEquals(ofOne, reported, "a poller must report its own ready fds");
    }

    private Map<Integer, Integer> watchTwoReadyFds(BarePoller poller) throws IOException {
        int first = fds.readyPair().near(), second = fds.readyPair().near();
        poller.watch(first, READABLE);
        poller.watch(second, READABLE);
        return Map.of(first, READABLE, second, READABLE);
    }

    private static boolean readsOptions(AeIo io, int fd) throws IOException {
        try {
            io.getOption(fd, SO_KEEPALIVE);
            return true;
        } catch (UnsupportedOperationException e) {
            return false;
        }
    }

    private void expectBytes(Lane lane, Pair pair, Step sendSome) throws IOException {
        new Payload(lane.bytes(SIZE)).expectAt(lane.io, pair.near(), patience, sendSome);
    }

    private void inEveryLane(Work work) throws IOException {
        List<Step> rounds = new ArrayList<>();
        for (int number = 0; number < LOOPS; number++) {
            AeIo own = closeAfterTest(newLoop()).io();
            Lane lane = new Lane(number, own, new Descriptors(own, patience));
            afterTest(lane.fds::closeAll);
            rounds.add(work.prepare(lane));
        }
        // The first loop naps between its rounds, so that it breaks into the others' calls even on one core.
        AtomicBoolean over = new AtomicBoolean();
        Phaser start = new Phaser(LOOPS);
        List<Worker> workers = new ArrayList<>();
        for (Step round : rounds) {
            boolean naps = workers.isEmpty();
            workers.add(Worker.start(() -> {
                start.arriveAndAwaitAdvance();
                try {
                    for (int i = 0; !over.get() && (!naps || i < ROUNDS); i++) {
                        round.run();
                        if (naps) {
                            LockSupport.parkNanos(1);
                        }
                    }
                } finally {
                    over.set(true);
                }
            }));
        }
        // If one fails, the others must still end before their descriptors are closed.
        assertAll(workers.stream().map(worker -> () -> join(worker, "each loop to finish its rounds")));
    }
}
