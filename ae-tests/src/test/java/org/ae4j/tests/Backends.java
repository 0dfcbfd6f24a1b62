package org.ae4j.tests;

import java.util.List;
import java.util.ServiceLoader;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.ae4j.posix.faults.Strikes;
import org.ae4j.spi.AeBackend;

/** The published backends that run here. */
public final class Backends {
    public static final String NAMES = "org.ae4j.tests.Backends#names";

    private Backends() {}

    public static List<String> names() {
        return Ae.backends().stream()
                .filter(backend -> backend.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name)
                .filter(List.of("evport", "epoll", "kqueue", "select", "nio")::contains)
                .toList();
    }

    public static AeBackend named(String name) {
        return ServiceLoader.load(AeBackend.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(backend -> backend.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** The backend, with the interceptor around it, its pollers and their I/O. */
    public static AeBackend intercepted(AeBackend backend, Strikes.Interceptor interceptor) {
        return around(AeBackend.class, backend, interceptor);
    }

    private static <T> T around(Class<T> type, Object target, Strikes.Interceptor interceptor) {
        return Strikes.intercept(type, type.cast(target), call -> {
            Object result = interceptor.intercept(call);
            Class<?> returned = call.method().getReturnType();
            return returned.isInterface() ? around(returned, result, interceptor) : result;
        });
    }
}
