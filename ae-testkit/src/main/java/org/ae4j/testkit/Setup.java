package org.ae4j.testkit;

import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.rules.Rules;
import org.ae4j.testkit.rules.Subject;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Shows a group of rules what the suite's protected methods return. */
final class Setup implements BeforeEachCallback {
    @Override
    public void beforeEach(ExtensionContext context) {
        // A subclass of the suite may have tests of its own.
        if (context.getRequiredTestInstance() instanceof Rules rules) {
            AeBackendConformance suite = context.getRequiredTestInstances()
                    .findInstance(AeBackendConformance.class)
                    .orElseThrow();
            rules.configure(new Claims(suite), context);
        }
    }

    private record Claims(AeBackendConformance suite) implements Subject {
        @Override
        public AeBackend backend() {
            return suite.backend();
        }

        @Override
        public Set<Capability> unsupported() {
            return suite.unsupported();
        }

        @Override
        public boolean implementsEveryMethod() {
            return suite.implementsEveryMethod();
        }

        @Override
        public boolean followsStrictRules() {
            return suite.followsStrictRules();
        }
    }
}
