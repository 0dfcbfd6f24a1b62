package org.ae4j;

import java.util.Optional;

/**
 * Whether an installed backend can run here. Immutable, so any thread may use it.
 *
 * <pre>{@code
 * Ae.backends().forEach(backend -> System.out.println(backend.name() + ": " + backend.whyUnavailable()));
 * }</pre>
 *
 * @param name the backend's name, or {@code "(not loaded)"} for a provider that could not be constructed
 * @param priority the available backend with the highest one is the default
 * @param whyUnavailable what was thrown when it was loaded or checked; empty if it is available
 */
public record AeBackendStatus(String name, int priority, Optional<Throwable> whyUnavailable) {}
