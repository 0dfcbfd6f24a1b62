package org.ae4j.testkit.sim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.ae4j.testkit.Fault;
import org.ae4j.testkit.SimBackend;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.function.ThrowingConsumer;

/** Runs a test on seed after seed, as the system properties say, and explains the first that fails. */
public final class SeedRunner {
    private static final String SEED = "ae.sim.seed", SEEDS = "ae.sim.seeds";
    private static final String TRACE = "ae.sim.trace", TWICE = "ae.sim.twice";
    private static final int EVENTS_BEFORE_A_DIFFERENCE = 10;

    private record Outcome(@Nullable Throwable failure, List<String> ending, List<String> trace) {}

    private final Set<Fault> faults;
    private final ThrowingConsumer<SimBackend> test;
    private final Function<SimBackend, Simulation> inside;
    private final boolean twice;
    private final @Nullable String traceFile = System.getProperty(TRACE);
    private final boolean replaying = System.getProperty(SEED) != null;

    public SeedRunner(
            Set<Fault> faults,
            ThrowingConsumer<SimBackend> test,
            Function<SimBackend, Simulation> inside,
            boolean twice) {
        this.faults = faults;
        this.test = test;
        this.inside = inside;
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
        Outcome outcome = play(seed);
        if (traceFile != null) {
            try {
                Files.write(Path.of(traceFile), outcome.trace);
            } catch (IOException e) {
                throw new UncheckedIOException("cannot write the file that " + TRACE + " names: " + e, e);
            }
        }
        if (twice) {
            Outcome again = play(seed);
            if (!outcome.trace.equals(again.trace)) {
                throw failure(
                        seed,
                        "it ran differently the second time",
                        difference(outcome.trace, again.trace),
                        outcome.failure);
            }
            outcome = outcome.failure == null ? again : outcome;
        }
        if (outcome.failure != null) {
            throw failure(
                    seed,
                    outcome.failure.toString(),
                    "Last events:\n" + String.join("\n", outcome.ending),
                    outcome.failure);
        }
    }

    private Outcome play(long seed) {
        List<String> trace = new ArrayList<>();
        List<String> ending = List.of();
        try (SimBackend sim = new SimBackend(seed, faults)) {
            if (twice || traceFile != null) {
                sim.traceTo(trace::add);
            } else if (replaying) {
                // Any listener makes the last events show their bytes.
                sim.traceTo(line -> {});
            }
            try {
                test.accept(sim);
            } catch (Throwable e) {
                ending = inside.apply(sim).lastEvents();
                throw e;
            }
        } catch (Throwable e) {
            return new Outcome(e, ending, trace);
        }
        return new Outcome(null, ending, trace);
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

    private AssertionError failure(long seed, String what, String events, @Nullable Throwable cause) {
        String option = "-D" + SEED + "=" + seed;
        return new AssertionError(
                "seed " + seed + " failed (replay: " + option + "): " + what
                        + "\nReplay, with the whole trace in a file:\n    "
                        + command(option + (twice ? " -D" + TWICE + "=true" : "") + " -D" + TRACE + "=trace.txt")
                        + "\n" + events,
                cause);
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

    private static long number(String property, long otherwise) {
        String text = System.getProperty(property);
        try {
            return text == null ? otherwise : Long.parseLong(text);
        } catch (NumberFormatException e) {
            throw new IllegalArgumentException(property + " is not a whole number: " + text, e);
        }
    }
}
