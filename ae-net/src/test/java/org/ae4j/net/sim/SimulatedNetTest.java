package org.ae4j.net.sim;

import static java.time.Duration.ofMillis;
import static java.time.Duration.ofMinutes;
import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.logging.Filter;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeServer;
import org.ae4j.net.sim.Party.Echo;
import org.ae4j.net.sim.Party.Source;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Scenarios on a faulty simulated network. {@link Party} and {@link World} hold the checks that all of them share. */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SimulatedNetTest {
    private static final Logger LOG = Logger.getLogger("org.ae4j.net");

    private final List<String> warnings = new ArrayList<>();
    private final Filter oldFilter = LOG.getFilter();

    @BeforeEach
    void catchWarnings() {
        LOG.setFilter(record -> !warnings.add(record.getMessage()));
    }

    @AfterEach
    void onlyFailedAcceptsAreLogged() {
        LOG.setFilter(oldFilter);
        warnings.removeIf(warning -> warning.startsWith("cannot accept"));
        assertEquals(List.of(), warnings);
    }

    @Test
    void echo() {
        World.play(world -> expectEchoes(world, world.serve(Echo::new), 3));
    }

    @Test
    void aChainOfProxies() {
        World.play(world -> {
            AeServer echo = world.serve(Echo::new);
            AeServer inner = world.serve(() -> Relay.to(world, echo.address()));
            expectEchoes(world, world.serve(() -> Relay.to(world, inner.address())), 1);
        });
    }

    @Test
    void aReaderThatPausesHoldsTheWriterBack() {
        World.play(world -> {
            world.clientsMaxInput = 0;
            Source source = new Source(15_000);
            Party reader = world.client(world.serve(() -> source), readsAfter(ofMinutes(20)));
            world.sim.advance(ofMinutes(19));
            assertEquals(0, reader.received);
            assertTrue(source.sent <= 2L * world.bufferSize + World.HIGH_WATER_MARK + Source.PIECE);
            world.settle();
            world.expectAllOrCause(reader, source.total);
        });
    }

    @Test
    void aReplyFollowsAHalfClose() {
        World.play(world -> {
            AeServer server = world.serve(() -> new Party() {
                @Override
                void peerEnded() {
                    connection.loop().after(world.upTo(ofMinutes(5)), () -> {
                        send(2 * received);
                        connection.shutdownOutput();
                    });
                }
            });
            Source client = world.client(server, new Source(world.random.nextInt(4_000)));
            world.settle();
            world.expectAllOrCause(client, 2 * client.total);
        });
    }

    @Test
    void aCloseDeliversTheReplyToAPeerThatIsStillSending() {
        World.play(world -> {
            int reply = world.random.nextInt(8_000);
            AeServer server = world.serve(() -> new Party() {
                @Override
                void got(int count) {
                    send(reply);
                    connection.close();
                }
            });
            Source client = world.client(server, new Source(1 + world.random.nextInt(8_000)));
            world.settle();
            world.expectAllOrCause(client, reply);
        });
    }

    @Test
    void aCloseWaitsForAReaderThatIsSlowButSteady() {
        World.play(world -> {
            AeServer server = world.serve(() -> sendsAndCloses(20_000));
            Party reader = world.client(server, new Party() {
                @Override
                void got(int count) {
                    connection.pauseReading();
                    connection.loop().after(ofMillis(2L * count), connection::resumeReading);
                }
            });
            world.settle();
            world.expectAllOrCause(reader, 20_000);
        });
    }

    @Test
    void aCloseGivesUpOnAReaderThatHasStopped() {
        World.play(world -> {
            world.clientsMaxInput = 0;
            Party writer = sendsAndCloses(20_000);
            Party reader = world.client(world.serve(() -> writer), readsAfter(ofMinutes(20)));
            world.sim.advance(ofSeconds(30).minusNanos(1));
            assertFalse(world.gentle && writer.closed);
            world.sim.advance(ofSeconds(1));
            assertTrue(!world.gentle || writer.closed);
            world.settle();
            assertEquals(writer.connection != null, writer.cause != null);
            assertEquals(reader.connection != null, reader.cause != null);
        });
    }

    @Test
    void anAbortNeverLooksLikeAnEnd() {
        World.play(world -> {
            AeServer server = world.serve(() -> new Party() {
                @Override
                void opened() {
                    send(5_000);
                    connection.loop().after(world.upTo(ofMillis(100)), connection::abort);
                }
            });
            Party client = world.client(server, new Party());
            world.settle();
            assertFalse(client.ended);
            assertEquals(client.connection != null, client.cause != null);
        });
    }

    @Test
    void theIdleTimeOutRunsFromTheLastByte() {
        Duration idle = ofMinutes(3);
        World.play(world -> {
            long[] lastActive = {0};
            Party watched = new Party() {
                @Override
                void opened() {
                    got(0);
                }

                @Override
                void got(int count) {
                    lastActive[0] = world.sim.nanoTime();
                }
            };
            AeServer server = world.serve(b -> b.options(world.options.withIdleTimeout(idle)), () -> watched);
            world.client(server, new Party() {
                @Override
                void opened() {
                    for (int minute = 1; minute <= 5; minute++) {
                        connection.loop().after(ofMinutes(minute), () -> send(10));
                    }
                }
            });
            world.settle();
            assertEquals(watched.connection != null, watched.cause != null);
            if (world.gentle || watched.cause instanceof SocketTimeoutException) {
                assertEquals(lastActive[0] + idle.toNanos(), watched.closedAt);
            }
            assertTrue(!world.gentle || watched.received == 50);
        });
    }

    @Test
    void aConnectIntoAPartitionTimesOutOnTime() {
        World.play(world -> {
            AeServer server = world.serve(Echo::new);
            Party client = new Party();
            world.sim.partition(
                    World.CONNECT_TIMEOUT.plus(world.upTo(ofMillis(10))).plusNanos(1));
            CompletableFuture<AeConnection> connect = world.connect(world.clients, server.address(), client);
            world.sim.advance(World.CONNECT_TIMEOUT.minusNanos(1));
            assertFalse(connect.isDone());
            world.sim.advance(Duration.ofNanos(1));
            assertInstanceOf(
                    SocketTimeoutException.class,
                    assertThrows(CompletionException.class, () -> connect.getNow(null))
                            .getCause());
            world.settle();
            assertNull(client.connection);
            assertEquals(0, server.clients());
        });
    }

    @Test
    void maxClientsHoldsAndFreesItsPlaces() {
        World.play(world -> {
            List<Party> admitted = new ArrayList<>();
            AeServer server = world.serve(b -> b.maxClients(2).backlog(2), () -> {
                assertTrue(admitted.stream().filter(party -> !party.closed).count() < 2);
                admitted.add(new Echo());
                return admitted.get(admitted.size() - 1);
            });
            List<Party> crowd = Stream.generate(() -> world.client(server, new Party()))
                    .limit(5)
                    .toList();
            world.settle();
            assertEquals(admitted.size(), server.accepted());
            assertEquals(
                    server.clients(),
                    crowd.stream().filter(SimulatedNetTest::isOpen).count());
            assertTrue(!world.gentle || (server.clients() == 2 && server.refused() == 3));
            crowd.stream().filter(SimulatedNetTest::isOpen).forEach(party -> party.connection.close());
            world.settle();
            expectEchoes(world, server, 1);
        });
    }

    @Test
    void aShutdownEndsWithinItsGrace() {
        World.play(world -> {
            AeServer server = world.serve(Echo::new);
            for (int i = 0; i < 3; i++) {
                world.client(server, new Source(world.random.nextInt(8_000)));
            }
            world.sim.advance(world.upTo(ofMillis(300)));
            Duration grace = world.upTo(ofMillis(200));
            CompletableFuture<Void> shutdown = server.shutdown(grace);
            world.sim.advance(grace);
            assertTrue(shutdown.isDone());
            assertEquals(0, server.clients());
            CompletableFuture<AeConnection> late = world.connect(world.clients, server.address(), new Party());
            world.settle();
            assertTrue(late.isCompletedExceptionally());
        });
    }

    @Test
    void anyCallsInAnyOrder() {
        World.play(world -> {
            Party client = world.client(world.serve(() -> new Erratic(world)), new Erratic(world));
            world.sim.advance(world.upTo(ofSeconds(1)));
            if (world.random.nextInt(4) == 0) {
                world.clients.close();
            } else {
                world.settle();
            }
            if (isOpen(client)) {
                client.connection.close();
            }
        });
    }

    private static Party sendsAndCloses(int count) {
        return new Party() {
            @Override
            void opened() {
                send(count);
                connection.close();
            }
        };
    }

    private static Party readsAfter(Duration pause) {
        return new Party() {
            @Override
            void opened() {
                connection.pauseReading();
                connection.loop().after(pause, connection::resumeReading);
            }
        };
    }

    private static boolean isOpen(Party party) {
        return party.connection != null && party.connection.isOpen();
    }

    private static void expectEchoes(World world, AeServer server, int clients) {
        List<Source> sources = Stream.generate(() -> world.client(server, new Source(world.random.nextInt(8_000))))
                .limit(clients)
                .toList();
        world.settle();
        sources.forEach(source -> world.expectAllOrCause(source, source.total));
    }
}
