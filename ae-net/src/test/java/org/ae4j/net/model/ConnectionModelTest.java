package org.ae4j.net.model;

import static org.junit.jupiter.api.Assertions.assertTimeoutPreemptively;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.ae4j.support.ChildJvm;
import org.ae4j.support.Installed;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.ThrowingConsumer;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Random handlers meet random peers, and the C rules of the contract must hold. A {@link Scenario} plays one seed. To
 * extend it, add an {@link Operation} for the handlers, a {@link Move} for the peers, or a {@link Rule}.
 *
 * <p>Four rules are checked after every step: {@link Rule1CauseFollowsFromCounts}, {@link
 * Rule2DefaultCloseWaitsForWhatIsOwed}, {@link Rule3MemoryIsCounted} and {@link Rule4OnlySilenceTimesOut}. What cannot be
 * stepped has a scenario of its own: {@link GroupScenario} and {@link HeapScenario}.
 *
 * <p>{@code -Dae.seeds} sets how many seeds each network plays, {@code -Dae.seed} the first, {@code -Dae.network} the
 * only network ({@code sim}, a backend, or {@code heap} for that scenario), and {@code -Dae.events} how many events a failure prints. The simulator replays a seed exactly. Real
 * sockets replay the same plan, but the kernel's timing may differ.
 */
class ConnectionModelTest {
    private static final String SIMULATOR = "sim", HEAP = "heap";
    private static final int SIMULATED_SEEDS = 1200, REAL_SEEDS = 220;
    private static final int SIMULATED_TLS_SEEDS = 50, REAL_TLS_SEEDS = 8;
    private static final int GROUP_SEEDS = 12;
    private static final Duration STUCK = Duration.ofMinutes(1);

    static Stream<String> networks() {
        Stream<String> real = Installed.names().stream();
        return Stream.concat(Stream.of(SIMULATOR), real).filter(ConnectionModelTest::isChosen);
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("networks")
    void connectionsKeepTheContract(String network) {
        forEachSeed(network.equals(SIMULATOR) ? SIMULATED_SEEDS : REAL_SEEDS, seed -> play(network, false, seed));
    }

    /** Signatures vary in length, so even the simulator may replay such a seed differently. */
    @ParameterizedTest(name = "{0}")
    @MethodSource("networks")
    void c31_connectionsKeepTheContractOverTls(String network) {
        forEachSeed(
                network.equals(SIMULATOR) ? SIMULATED_TLS_SEEDS : REAL_TLS_SEEDS, seed -> play(network, true, seed));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource(Installed.NAMES)
    void c19_aGroupFinishesItsReplies(String backend) {
        assumeTrue(isChosen(backend));
        forEachSeed(GROUP_SEEDS, seed -> playOnAGroup(backend, seed));
    }

    @Test
    void c15_theHeapStaysWithinTheTotalLimit(@TempDir Path directory) throws Exception {
        assumeTrue(isChosen(HEAP));
        List<String> options = new ArrayList<>(HeapScenario.JVM_OPTIONS);
        options.add("-Dae.seed=" + Long.getLong("ae.seed", 1));
        options.add("-Dae.seeds=" + Integer.getInteger("ae.seeds", 1));
        ChildJvm.run(directory, HeapScenario.class, options.toArray(String[]::new));
    }

    private static boolean isChosen(String network) {
        return network.equals(System.getProperty("ae.network", network));
    }

    private static void forEachSeed(int usualSeeds, ThrowingConsumer<Long> play) {
        long first = Long.getLong("ae.seed", 1);
        int seeds = Integer.getInteger("ae.seeds", usualSeeds);
        for (long seed = first; seed < first + seeds; seed++) {
            long current = seed;
            assertTimeoutPreemptively(STUCK, () -> play.accept(current), "seed " + seed + " is stuck");
        }
    }

    static void playOnAGroup(String backend, long seed) throws IOException, InterruptedException {
        try (GroupScenario scenario = new GroupScenario(backend, seed)) {
            scenario.play();
        } catch (AssertionError | ExecutionException | TimeoutException e) {
            throw failure(backend, seed, e, "");
        }
    }

    static void play(String name, boolean tls, long seed) throws IOException {
        try (Network network = name.equals(SIMULATOR) ? new SimulatedNetwork(seed) : new RealNetwork(name);
                Scenario scenario = new Scenario(network, tls, seed)) {
            try {
                scenario.play();
            } catch (AssertionError | IOException | RuntimeException e) {
                throw failure(name, seed, e, scenario.describe());
            }
        }
    }

    private static AssertionError failure(String network, long seed, Throwable cause, String details) {
        return new AssertionError("""
                seed %d on %s: %s
                Replay: mvn -Dquick -pl ae-net -am test -Dtest=ConnectionModelTest \
                -Dsurefire.failIfNoSpecifiedTests=false -Dae.network=%2$s -Dae.seed=%1$d -Dae.seeds=1
                %4$s""".formatted(seed, network, cause.getMessage(), details), cause);
    }
}
