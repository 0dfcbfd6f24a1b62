package org.ae4j.testkit.rules;

import java.util.Set;
import org.ae4j.spi.AeBackend;
import org.ae4j.testkit.Capability;

/** The backend under test, and what it claims. {@link org.ae4j.testkit.AeBackendConformance} explains each method. */
public interface Subject {
    AeBackend backend();

    Set<Capability> unsupported();

    boolean implementsEveryMethod();

    boolean followsStrictRules();
}
