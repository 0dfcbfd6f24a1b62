package org.ae4j.examples.log;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import java.util.logging.Level;
import java.util.logging.Logger;
import java.util.stream.Stream;
import org.ae4j.AeEventLoop;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.ae4j.testkit.SimHost;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Three replicas and three clients under chaos, as they are and with faults planted in them. */
class SimulatedLogTest {
    private static final int PORT = 7100;
    private static final List<InetSocketAddress> MEMBERS = Stream.of("ann", "bob", "cy")
            .map(name -> InetSocketAddress.createUnresolved(name, PORT))
            .toList();
    private static final Set<Fault> FAULTS = EnumSet.allOf(Fault.class);

    private final Logger log = Logger.getLogger("org.ae4j.net");

    /** How a replica is put together, with a method for each place where a test plants a fault. */
    static class Build {
        Journal journal(FileChannel file) throws IOException {
            return new Journal(file);
        }

        Replica replica(AeEventLoop loop, Journal journal, Replica.Seat seat, Random random, IntConsumer onElected) {
            return new Replica(loop, journal, seat, random, onElected);
        }

        void started(AeEventLoop loop) {}
    }

    @BeforeEach
    void hideWarningsOfFailedAccepts() {
        log.setLevel(Level.SEVERE);
        System.setProperty("ae.sim.shrink", "0");
    }

    @AfterEach
    void showWarnings() {
        log.setLevel(null);
        System.clearProperty("ae.sim.shrink");
    }

    @Test
    void nothingAcknowledgedIsLost() {
        SimBackend.forEachSeed(200, FAULTS, sim -> play(sim, new Build()));
    }

    @Test
    void aSeedGivesTheSameRunTwice() {
        SimBackend.forEachSeedTwice(5, FAULTS, sim -> play(sim, new Build()));
    }

    @Test
    void aReplyBeforeTheSyncIsFound() {
        assertFound("acknowledged twice|a read missed|two leaders", new Build() {
            @Override
            void started(AeEventLoop loop) {
                loop.setAfterSleepProc(loop.getBeforeSleepProc());
                loop.setBeforeSleepProc(null);
            }
        });
    }

    @Test
    void aVoteThatIsNotStoredIsFound() {
        assertFound("two leaders", new Build() {
            @Override
            Journal journal(FileChannel file) throws IOException {
                return new Journal(file) {
                    @Override
                    String ballot(int term, int vote) {
                        return super.ballot(term, NOBODY);
                    }
                };
            }
        });
    }

    @Test
    void anOldLeaderThatStillAnswersIsFound() {
        assertFound("a read missed", new Build() {
            @Override
            Replica replica(
                    AeEventLoop loop, Journal journal, Replica.Seat seat, Random random, IntConsumer onElected) {
                return new Replica(loop, journal, seat, random, onElected) {
                    @Override
                    void read(int position, Consumer<String> client) {
                        client.accept(believesItLeads() ? valueAt(position) : "RETRY");
                    }
                };
            }
        });
    }

    private static void assertFound(String sign, Build build) {
        AssertionError failure =
                assertThrows(AssertionError.class, () -> SimBackend.forEachSeed(200, FAULTS, sim -> play(sim, build)));
        assertTrue(String.valueOf(failure.getCause()).matches(".*(" + sign + ").*"), failure::getMessage);
    }

    private static void play(SimBackend sim, Build build) {
        Random random = new Random(sim.seed());
        History history = new History();
        List<SimHost> replicas = new ArrayList<>();
        for (InetSocketAddress member : MEMBERS) {
            Replica.Seat seat = new Replica.Seat(MEMBERS, replicas.size());
            SimHost replica = sim.host(member.getHostString(), (host, loop) -> {
                IntConsumer onElected = term -> {
                    host.note("leads in term " + term);
                    history.elected(host.name(), term);
                };
                build.replica(loop, build.journal(host.openFile("journal")), seat, random, onElected)
                        .start(new InetSocketAddress(PORT));
                build.started(loop);
            });
            replica.setClockRate(0.9 + random.nextInt(200) / 1000.0);
            replicas.add(replica);
        }
        AeEventLoop clients = sim.host("clients", (host, loop) -> {}).loop();
        Client reader = new Client(clients, MEMBERS, history, random, 0);
        new Client(clients, MEMBERS, history, random, 5);
        new Client(clients, MEMBERS, history, random, 10);

        sim.runChaos(replicas, ofSeconds(10));

        sim.setFaults(Set.of());
        int before = history.acknowledged().size();
        assertTrue(sim.runUntil(() -> history.acknowledged().size() > before, ofSeconds(10)), "it never recovered");
        replicas.forEach(SimHost::restart);
        reader.beginAudit();
        assertTrue(sim.runUntil(reader::isAuditOver, ofSeconds(10)), "it cannot be read back");
    }
}
