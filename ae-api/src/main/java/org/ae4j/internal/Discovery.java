package org.ae4j.internal;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.concurrent.atomic.AtomicReference;
import org.ae4j.AeBackendStatus;
import org.ae4j.spi.AeBackend;
import org.jspecify.annotations.Nullable;

/** Finds the installed backends and picks one. Any thread may call it. */
public final class Discovery {
    private static final String ARTIFACTS = "Add the Maven artifact org.ae4j:ae-epoll (Linux), org.ae4j:ae-kqueue"
            + " (macOS, BSD), org.ae4j:ae-evport (illumos), org.ae4j:ae-select (any of those) or"
            + " org.ae4j:ae-nio-fallback (anywhere).";
    /** The service loader retries an unreadable class path entry for ever, so we give up after this many failures. */
    private static final int MAX_LOAD_FAILURES = 32;

    private static final AtomicReference<String> LAST_WARNING = new AtomicReference<>("");

    /** The backends that loaded, with the highest priority first. */
    private final List<AeBackend> backends = new ArrayList<>();

    private final List<AeBackendStatus> notLoaded = new ArrayList<>();

    private Discovery() {
        load(ServiceLoader.load(AeBackend.class).iterator());
        // In a container, a pooled thread's class loader may not see the application at all.
        if (backends.isEmpty() && notLoaded.isEmpty()) {
            load(ServiceLoader.load(AeBackend.class, AeBackend.class.getClassLoader())
                    .iterator());
        }
        backends.sort(Comparator.comparingInt(AeBackend::priority).reversed().thenComparing(AeBackend::name));
    }

    private void load(Iterator<AeBackend> providers) {
        while (notLoaded.size() < MAX_LOAD_FAILURES) {
            try {
                if (!providers.hasNext()) {
                    break;
                }
                backends.add(providers.next());
            } catch (ServiceConfigurationError | LinkageError e) {
                notLoaded.add(new AeBackendStatus("(not loaded)", Integer.MIN_VALUE, Optional.of(e)));
            }
        }
    }

    public static List<AeBackendStatus> statuses() {
        return new Discovery().checkAll();
    }

    /** The backend of this name, or else the one that {@code ae.backend} names, or else the best. */
    public static AeBackend choose(@Nullable String name) {
        String wanted = name != null ? name : System.getProperty("ae.backend");
        Discovery found = new Discovery();
        // Checking a backend loads its native code, so those after the first usable one are not checked.
        List<AeBackendStatus> skipped = new ArrayList<>();
        for (AeBackend backend : found.backends) {
            if (wanted == null || wanted.equals(backend.name())) {
                AeBackendStatus status = check(backend);
                if (status.whyUnavailable().isEmpty()) {
                    if (wanted == null) {
                        skipped.addAll(found.notLoaded);
                        warnOfBroken(skipped, backend);
                    }
                    return backend;
                }
                skipped.add(status);
            }
        }
        throw wanted == null ? noneUsable(found.checkAll()) : cannotRun(wanted, found.checkAll());
    }

    public static AeBackend require(AeBackend backend) {
        AeBackendStatus status = check(backend);
        if (status.whyUnavailable().isPresent()) {
            List<AeBackendStatus> statuses = new ArrayList<>(statuses());
            statuses.add(0, status);
            throw cannotRun(backend.name(), statuses);
        }
        return backend;
    }

    /** The native backends fail together, so the best one's reason stands for all. */
    private static void warnOfBroken(List<AeBackendStatus> skipped, AeBackend chosen) {
        for (AeBackendStatus status : skipped) {
            Throwable why = status.whyUnavailable().orElseThrow();
            // A backend for another system says so in a plain IOException, and that is no fault.
            if (!(why instanceof IOException) || why.getCause() != null) {
                String what = why instanceof ServiceConfigurationError || why instanceof LinkageError
                        ? describe(why) + ". Check that its jars are there, and are neither minimised nor relocated"
                        : describe(why);
                String warning = "using the backend '" + chosen.name() + "', since another cannot load: " + what
                        + ". To choose it without this warning, set -Dae.backend=" + chosen.name();
                if (!warning.equals(LAST_WARNING.getAndSet(warning))) {
                    System.getLogger("org.ae4j").log(System.Logger.Level.WARNING, warning);
                }
                return;
            }
        }
    }

    private List<AeBackendStatus> checkAll() {
        List<AeBackendStatus> statuses = new ArrayList<>();
        backends.forEach(backend -> statuses.add(check(backend)));
        statuses.addAll(notLoaded);
        return List.copyOf(statuses);
    }

    private static AeBackendStatus check(AeBackend backend) {
        Throwable reason = null;
        try {
            backend.checkAvailable();
        } catch (Exception | LinkageError e) {
            reason = e;
        }
        return new AeBackendStatus(backend.name(), backend.priority(), Optional.ofNullable(reason));
    }

    private static IllegalStateException noneUsable(List<AeBackendStatus> statuses) {
        IllegalStateException error =
                new IllegalStateException("no event loop backend can run here." + reasons(statuses) + " " + ARTIFACTS);
        statuses.forEach(status -> status.whyUnavailable().ifPresent(error::addSuppressed));
        return error;
    }

    private static IllegalStateException cannotRun(String name, List<AeBackendStatus> statuses) {
        Throwable cause = statuses.stream()
                .filter(status -> status.name().equals(name))
                .flatMap(status -> status.whyUnavailable().stream())
                .findFirst()
                .orElse(null);
        String usable = statuses.stream()
                .filter(status -> status.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name)
                .collect(joining(", "));
        return new IllegalStateException(
                "backend '" + name + "' " + (cause == null ? "is not installed" : "cannot run here: " + describe(cause))
                        + (usable.isEmpty()
                                ? ". No other can run." + reasons(statuses) + " " + ARTIFACTS
                                : ". Available: " + usable),
                cause);
    }

    private static String reasons(List<AeBackendStatus> statuses) {
        return statuses.stream()
                .flatMap(status ->
                        status.whyUnavailable().map(why -> " " + status.name() + ": " + describe(why) + ".").stream())
                .collect(joining());
    }

    private static String describe(Throwable reason) {
        return reason instanceof Exception && reason.getMessage() != null
                ? reason.getMessage()
                : reason + (reason.getCause() == null ? "" : ", caused by " + reason.getCause());
    }
}
