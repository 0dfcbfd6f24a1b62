package org.ae4j.examples;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import java.util.stream.Stream;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Runs a test with the name of each of the library's backends that can run here. */
@Target(ElementType.METHOD)
@Retention(RetentionPolicy.RUNTIME)
@ParameterizedTest
@MethodSource("org.ae4j.examples.OnEachBackend$Names#available")
public @interface OnEachBackend {
    final class Names {
        private Names() {}

        static Stream<String> available() {
            return Ae.backends().stream()
                    .filter(backend -> backend.whyUnavailable().isEmpty())
                    .map(AeBackendStatus::name)
                    .filter(name -> !name.equals("poll"));
        }
    }
}
