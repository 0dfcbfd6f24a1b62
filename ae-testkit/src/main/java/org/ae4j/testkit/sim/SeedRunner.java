package org.ae4j.testkit.sim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.ae4j.testkit.Fault;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs a test on seed after seed, as the system properties say, and explains the first that fails. */
public final class SeedRunner {
    private static final String SEED = "ae.sim.seed", SEEDS = "ae.sim.seeds";
    private static final String TRACE = "ae.sim.trace", TWICE = "ae.sim.twice";
    private static final String ONLY = "ae.sim.only", SHRINK = "ae.sim.shrink";
    private static final int EVENTS_BEFORE_A_DIFFERENCE = 10;
    private static final long SECONDS_TO_SHRINK = 20;

    private final Set<Fault> faults;
    private final ThrowingConsumer<Simulation> test;
    private final boolean twice;
    private final @Nullable String traceFile = System.getProperty(TRACE);
    private final boolean replaying = System.getProperty(SEED) != null;
    private final Selection selection = selection();
    /** A replay is not shrunk unless that is asked for, so that a debugger sees one run. */
    private final long secondsToShrink = number(SHRINK, replaying ? 0 : SECONDS_TO_SHRINK);

    public SeedRunner(Set<Fault> faults, ThrowingConsumer<Simulation> test, boolean twice) {
        this.faults = faults;
        this.test = test;
        this.twice = twice || Boolean.getBoolean(TWICE);
    }

    public void run(int seeds) {
        long count = seeds <= 0 ? seeds : number(SEEDS, seeds);
        if (count <= 0) {
            throw new IllegalArgumentException("the number of seeds is not positive: " + count);
        }
        if (replaying) {
            check(number(SEED, 0));
            return;
        }
        for (long seed = 1; seed <= count; seed++) {
            check(seed);
        }
    }

    private void check(long seed) {
        List<String> trace = new ArrayList<>();
        // With any listener, the last events show their bytes.
        boolean traced = twice || replaying || traceFile != null;
        Failure failure = play(seed, selection, sim -> {
            if (traced) {
                sim.traceTo(twice || traceFile != null ? trace::add : line -> {});
            }
        });
        if (traceFile != null) {
            try {
                Files.write(Path.of(traceFile), trace);
            } catch (IOException e) {
                throw new UncheckedIOException("cannot write the file that " + TRACE + " names: " + e, e);
            }
        }
        if (twice) {
            List<String> second = new ArrayList<>();
            Failure again = play(seed, selection, sim -> sim.traceTo(second::add));
            if (!trace.equals(second)) {
                throw new AssertionError(
                        headline(seed, "it ran differently the second time")
                                + replay(seed, selection)
                                + difference(trace, second),
                        failure == null ? null : failure.cause());
            }
            failure = failure == null ? again : failure;
        }
        if (failure != null) {
            throw new AssertionError(headline(seed, failure.cause()) + explain(seed, failure), failure.cause());
        }
    }

    private @Nullable Failure play(long seed, Selection kept, Consumer<Simulation> prepare) {
        Simulation sim = new Simulation(seed, faults, kept);
        prepare.accept(sim);
        Failure failure;
        try {
            test.accept(sim);
            failure = sim.failure(null);
        } catch (Throwable e) {
            failure = sim.failure(e);
        }
        if (failure != null) {
            sim.endTrace();
        }
        try {
            sim.close();
        } catch (RuntimeException | Error e) {
            return failure == null ? sim.failure(e) : failure;
        }
        return failure;
    }

    /** Describes the smallest run that fails in the same way, or else this one. */
    private String explain(long seed, Failure failure) {
        Shrinker.Player player = (kept, prepare) -> play(seed, kept, prepare);
        Selection least = new Shrinker(player, secondsToShrink, failure, selection.variant()).shrink();
        // One more run shows the bytes, and proves that the command replays the failure.
        Failure small = least == null ? null : play(seed, least, sim -> sim.traceTo(line -> {}));
        if (least == null || small == null || !small.isLike(failure)) {
            return "Disruptions: " + failure.trouble() + replay(seed, selection) + failure.lastEvents();
        }
        int before = failure.disruptions().size();
        return "Shrunk from " + before + (before == 1 ? " disruption to " : " disruptions to ")
                + small.trouble()
                + "That run fails with: " + small.cause() + "\n"
                + replay(seed, least) + small.lastEvents();
    }

    private static String difference(List<String> first, List<String> second) {
        int at = 0;
        while (at < first.size() && at < second.size() && first.get(at).equals(second.get(at))) {
            at++;
        }
        return "Event " + (at + 1) + " is the first that differs. Both runs had:\n"
                + String.join("\n", first.subList(Math.max(0, at - EVENTS_BEFORE_A_DIFFERENCE), at))
                + "\nThen the first had:\n" + (at < first.size() ? first.get(at) : "no more events")
                + "\nAnd the second:\n" + (at < second.size() ? second.get(at) : "no more events");
    }

    private String headline(long seed, Object what) {
        return "seed " + seed + " failed (replay: " + options(seed, selection) + "): " + what + "\n";
    }

    private String replay(long seed, Selection kept) {
        return "Replay, with the whole trace in a file:\n    "
                + command(options(seed, kept) + (twice ? " -D" + TWICE + "=true" : "") + " -D" + TRACE + "=trace.txt")
                + "\n";
    }

    private static String options(long seed, Selection kept) {
        return "-D" + SEED + "=" + seed + (kept.equals(Selection.ALL) ? "" : " -D" + ONLY + "=" + kept);
    }

    /**
     * The command that replays the calling test. The test is the method that its framework called by reflection, or
     * else a program's {@code main}.
     */
    private static String command(String options) {
        StackTraceElement[] stack = new Throwable().getStackTrace();
        int caller = 0;
        while (caller + 1 < stack.length && !stack[caller + 1].getClassName().startsWith("jdk.internal.reflect.")) {
            caller++;
        }
        String type = stack[caller].getClassName();
        String method = stack[caller].getMethodName();
        return method.equals("main")
                ? "java " + options + " " + type
                : "mvn test -Dtest='" + type.substring(type.lastIndexOf('.') + 1) + "#" + method
                        + "' -Dsurefire.failIfNoSpecifiedTests=false " + options;
    }

    private static Selection selection() {
        String text = System.getProperty(ONLY);
        try {
            return text == null ? Selection.ALL : Selection.parse(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(ONLY + " is not a list such as 4,9,LATENCY,v0: " + text, e);
        }
    }

    private static long number(String property, long otherwise) {
        String text = System.getProperty(property);
        try {
            return text == null ? otherwise : Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(property + " is not a whole number: " + text, e);
        }
    }
}
