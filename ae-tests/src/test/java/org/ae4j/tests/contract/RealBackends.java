package org.ae4j.tests.contract;

import java.util.Comparator;
import java.util.List;
import java.util.ServiceLoader;
import org.ae4j.Ae;
import org.ae4j.AeBackendStatus;
import org.ae4j.spi.AeBackend;

final class RealBackends {
    private RealBackends() {}

    /** Those that can run here, the best first. */
    static List<AeBackend> available() {
        List<String> names = Ae.backends().stream()
                .filter(status -> status.whyUnavailable().isEmpty())
                .map(AeBackendStatus::name)
                .toList();
        return ServiceLoader.load(AeBackend.class).stream()
                .map(ServiceLoader.Provider::get)
                .filter(backend -> names.contains(backend.name()))
                .sorted(Comparator.comparingInt(AeBackend::priority).reversed())
                .toList();
    }
}
