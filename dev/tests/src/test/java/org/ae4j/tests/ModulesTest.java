package org.ae4j.tests;

import static java.util.Map.entry;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.File;
import java.lang.module.ModuleDescriptor;
import java.lang.module.ModuleFinder;
import java.lang.module.ModuleReference;
import java.nio.file.Path;
import java.util.Map;
import java.util.ServiceLoader;
import java.util.Set;
import java.util.stream.Stream;
import org.ae4j.spi.AeBackend;
import org.junit.jupiter.api.Test;

/** What the published modules show to their users. */
class ModulesTest {
    private static final Map<String, Set<String>> EXPORTS = Map.ofEntries(
            entry("org.ae4j", Set.of("org.ae4j", "org.ae4j.spi")),
            entry("org.ae4j.timers", Set.of("org.ae4j.timers")),
            entry("org.ae4j.posix", Set.of("org.ae4j.posix")),
            entry("org.ae4j.evport", Set.of("org.ae4j.evport")),
            entry("org.ae4j.epoll", Set.of("org.ae4j.epoll")),
            entry("org.ae4j.kqueue", Set.of("org.ae4j.kqueue")),
            entry("org.ae4j.select", Set.of("org.ae4j.select")),
            entry("org.ae4j.nio", Set.of("org.ae4j.nio")),
            entry("org.ae4j.net", Set.of("org.ae4j.net")),
            entry("org.ae4j.netty", Set.of("org.ae4j.netty")),
            entry("org.ae4j.testkit", Set.of("org.ae4j.testkit")));

    @Test
    void onlyTheIntendedPackagesAreExported() {
        assertEquals(EXPORTS, modules().collect(toMap(ModuleDescriptor::name, ModulesTest::exports)));
    }

    @Test
    void theModulePathAndTheClassPathFindTheSameBackends() {
        Set<String> onClassPath = ServiceLoader.load(AeBackend.class).stream()
                .map(ServiceLoader.Provider::type)
                .filter(type -> EXPORTS.containsKey(type.getPackageName()))
                .map(Class::getName)
                .collect(toSet());
        Set<String> onModulePath = modules()
                .flatMap(module -> module.provides().stream())
                .flatMap(service -> service.providers().stream())
                .collect(toSet());
        assertEquals(onClassPath, onModulePath);
    }

    private static Stream<ModuleDescriptor> modules() {
        Path root = Path.of("").toAbsolutePath().getParent().getParent();
        return Stream.of(System.getProperty("java.class.path").split(File.pathSeparator))
                .map(Path::of)
                .filter(entry -> entry.startsWith(root)
                        && root.relativize(entry).toString().startsWith("ae-"))
                .flatMap(entry -> ModuleFinder.of(entry).findAll().stream())
                .map(ModuleReference::descriptor)
                .filter(module -> !module.isAutomatic());
    }

    private static Set<String> exports(ModuleDescriptor module) {
        return module.exports().stream()
                .filter(exports -> !exports.isQualified())
                .map(ModuleDescriptor.Exports::source)
                .collect(toSet());
    }
}
