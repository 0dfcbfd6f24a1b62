package org.ae4j.testkit.rules;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.ae4j.Ae;
import org.ae4j.AeEventFinalizerProc;
import org.ae4j.AeFileProc;
import org.ae4j.AeSleepProc;
import org.ae4j.AeTimeProc;

/** Makes procs that write their name in a log, and checks that log. Any thread may use it. */
final class Calls {
    private final List<String> log = new ArrayList<>();

    synchronized void add(String name) {
        log.add(name);
    }

    synchronized int count(String name) {
        return Collections.frequency(log, name);
    }

    boolean has(String name) {
        return count(name) > 0;
    }

    /** Returns the log, and starts it afresh. */
    synchronized List<String> take() {
        List<String> taken = List.copyOf(log);
        log.clear();
        return taken;
    }

    /** Checks the calls made since the last check. */
    void expect(String rule, String... names) {
        assertEquals(List.of(names), take(), rule);
    }

    void expectInAnyOrder(String rule, List<String> names) {
        assertEquals(names.stream().sorted().toList(), take().stream().sorted().toList(), rule);
    }

    Runnable action(String name) {
        return action(name, Step.NOTHING);
    }

    Runnable action(String name, Step then) {
        return () -> {
            add(name);
            then.runUnchecked();
        };
    }

    AeFileProc file(String name) {
        return file(name, Step.NOTHING);
    }

    AeFileProc file(String name, Step then) {
        return (loop, fd, data, mask) -> action(name, then).run();
    }

    /** A proc that logs its mask after its name, as in {@code "read R"} or {@code "write RW"}. */
    AeFileProc fileWithMask(String name) {
        return (loop, fd, data, mask) -> add(name + " " + maskName(mask));
    }

    AeTimeProc timer(String name) {
        return timer(name, Ae.NOMORE, Step.NOTHING);
    }

    AeTimeProc timer(String name, long result, Step then) {
        return (loop, id, data) -> {
            action(name, then).run();
            return result;
        };
    }

    AeEventFinalizerProc finalizer(String name) {
        return finalizer(name, Step.NOTHING);
    }

    AeEventFinalizerProc finalizer(String name, Step then) {
        return (loop, data) -> action(name, then).run();
    }

    AeSleepProc sleep(String name) {
        return sleep(name, Step.NOTHING);
    }

    AeSleepProc sleep(String name, Step then) {
        return loop -> action(name, then).run();
    }

    static String maskName(int mask) {
        return switch (mask) {
            case Ae.NONE -> "none";
            case Ae.READABLE -> "R";
            case Ae.WRITABLE -> "W";
            case Ae.READABLE | Ae.WRITABLE -> "RW";
            default -> Integer.toString(mask);
        };
    }
}
