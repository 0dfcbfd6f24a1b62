package org.ae4j.testkit.sim;

import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.SortedMap;
import java.util.regex.Pattern;
import org.ae4j.testkit.Fault;

/**
 * How a run failed, and the trouble that it had met by then.
 *
 * @param disruptions a line of text for each, by its number
 */
record Failure(
        Throwable cause,
        long time,
        List<String> ending,
        SortedMap<Integer, String> disruptions,
        Set<Fault> faults,
        List<String> hosts) {
    private static final Pattern LIBRARY =
            Pattern.compile("(java|jdk|sun|org\\.(junit|opentest4j|assertj|hamcrest))\\..*");
    /** The second frame tells apart the callers of a test's own helper. */
    private static final int FRAMES_COMPARED = 2;

    private static final int WORDS_COMPARED = 3;

    /**
     * Whether both failed in the same way: with one type of exception, from one place, and with the same first words.
     * Values and the names of hosts may differ.
     */
    boolean isLike(Failure other) {
        return signature().equals(other.signature());
    }

    /** The number of disruptions and the faults, and then a line for each disruption. */
    String trouble() {
        return disruptions.size() + ", with the faults " + faults + (disruptions.isEmpty() ? ".\n" : ":\n")
                + String.join("", disruptions.values());
    }

    String lastEvents() {
        return "Last events:\n" + String.join("\n", ending);
    }

    private List<Object> signature() {
        Throwable root = rootCause();
        return List.of(
                root.getClass(),
                Arrays.stream(root.getStackTrace())
                        .filter(frame -> !LIBRARY.matcher(frame.getClassName()).matches())
                        .limit(FRAMES_COMPARED)
                        .map(frame -> frame.getFileName() + ":" + frame.getLineNumber())
                        .toList(),
                Arrays.stream(String.valueOf(root.getMessage()).split("[,:]?\\s+"))
                        .filter(word -> word.matches("\\p{L}+") && !hosts.contains(word))
                        .limit(WORDS_COMPARED)
                        .toList());
    }

    private Throwable rootCause() {
        Set<Throwable> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        Throwable root = cause;
        for (Throwable next = cause; next != null && seen.add(next); next = next.getCause()) {
            root = next;
        }
        return root;
    }
}
