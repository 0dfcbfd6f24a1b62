package org.ae4j.examples.log;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;

import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;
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
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Three replicas and three clients under chaos, as they are and with bugs planted in them.
 *
 * <p>For the long run, add {@code -Dae.sim.full=true -Dae.sim.seeds=2000}.
 */
class SimulatedLogTest {
    private static final int PORT = 7100;
    private static final List<InetSocketAddress> MEMBERS = Stream.of("ann", "bob", "cy")
            .map(name -> InetSocketAddress.createUnresolved(name, PORT))
            .toList();
    private static final Set<Fault> FAULTS = EnumSet.allOf(Fault.class);
    private static final String SHRINK = "ae.sim.shrink";

    private record Running(SimHost host, Replica replica, Lease lease) {}

    private final Logger log = Logger.getLogger("org.ae4j.net");

    @BeforeEach
    void hideWarningsOfFailedAccepts() {
        log.setLevel(Level.SEVERE);
    }

    @AfterEach
    void showWarnings() {
        log.setLevel(null);
        System.clearProperty(SHRINK);
    }

    @Test
    void nothingAcknowledgedIsLost() {
        SimBackend.forEachSeed(100, FAULTS, sim -> play(sim, Build.AS_SHIPPED));
    }

    @Test
    void aSeedGivesTheSameRunTwice() {
        SimBackend.forEachSeedTwice(5, FAULTS, sim -> play(sim, Build.AS_SHIPPED));
    }

    @ParameterizedTest
    @EnumSource
    void aPlantedBugIsFound(PlantedBug bug) {
        System.setProperty(SHRINK, "0");
        find(bug);
    }

    @ParameterizedTest
    @EnumSource
    @EnabledIfSystemProperty(named = "ae.sim.full", matches = "true", disabledReason = "it takes -Dae.sim.full=true")
    void aPlantedBugShrinksToFiveDisruptionsOrFewer(PlantedBug bug) {
        System.setProperty(SHRINK, "600");
        String report = find(bug);
        assertTrue(report.matches("(?s).*Shrunk from \\d+ disruptions? to [0-5]\\b.*"), report);
    }

    private static String find(PlantedBug bug) {
        AssertionError failure =
                assertThrows(AssertionError.class, () -> SimBackend.forEachSeed(200, FAULTS, sim -> play(sim, bug)));
        assertTrue(bug.explains(failure.getCause()), failure::getMessage);
        return failure.getMessage();
    }

    static void play(SimBackend sim, Build build) {
        Random random = new Random(new SplittableRandom(sim.seed()).nextLong());
        int snapshotEvery = 1 << random.nextInt(5);
        History history = new History();
        Map<SimHost, Running> running = new LinkedHashMap<>();
        List<SimHost> replicas = new ArrayList<>();
        for (InetSocketAddress member : MEMBERS) {
            Replica.Seat seat = new Replica.Seat(MEMBERS, replicas.size());
            replicas.add(sim.host(member.getHostString(), (host, loop) -> {
                IntConsumer onElected = term -> {
                    host.note("leads in term " + term);
                    history.elected(host.name(), term);
                };
                running.remove(host);
                JournalFiles files = build.files(host.fileSystem().getPath("journal"));
                Journal journal = build.journal(files, new Journal.Settings(loop, host.background(), snapshotEvery));
                Lease lease = build.lease(loop::nanoTime, MEMBERS.size());
                Replica replica = new Replica(loop, journal, lease, seat, host.random(), onElected);
                replica.start(new InetSocketAddress(PORT));
                running.put(host, new Running(host, replica, lease));
            }));
        }
        sim.invariant(() -> checkLeases(running.values()));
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

    /** The earliest sign of a bad lease: a leader reads alone while both of the others are free to elect another. */
    private static void checkLeases(Collection<Running> all) {
        int free = 0;
        SimHost reader = null;
        for (Running one : all) {
            if (one.host.isUp() && one.replica.readsAlone()) {
                reader = one.host;
            } else if (one.host.isUp() && !one.lease.isPromised()) {
                free++;
            }
        }
        if (reader != null && free > MEMBERS.size() / 2) {
            fail(reader + " still holds the lease, but no promise is left");
        }
    }
}
