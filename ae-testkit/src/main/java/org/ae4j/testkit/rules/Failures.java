package org.ae4j.testkit.rules;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Locale;
import java.util.regex.Pattern;

/** Checks on what a failure says. */
final class Failures {
    private Failures() {}

    /** Each argument is a regular expression. The cause is the system's text, so it is checked only in English. */
    static void expectNames(Throwable failure, String operation, String cause) {
        expectMentions(failure, operation);
        if (Locale.getDefault().getLanguage().equals("en")) {
            expectMentions(failure, cause);
        }
    }

    static void expectMentions(Throwable failure, String words) {
        assertTrue(
                Pattern.compile(words, Pattern.CASE_INSENSITIVE)
                        .matcher(String.valueOf(failure.getMessage()))
                        .find(),
                () -> "the message must mention " + words + ", but it is: " + failure.getMessage());
    }
}
