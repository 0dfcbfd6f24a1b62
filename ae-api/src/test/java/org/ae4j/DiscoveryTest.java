package org.ae4j;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.mockito.Mockito.mock;

import java.io.IOException;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Locale;
import java.util.ServiceConfigurationError;
import java.util.logging.Logger;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DiscoveryTest {
    private final ClassLoader original = Thread.currentThread().getContextClassLoader();

    @TempDir
    Path directory;

    @AfterEach
    void restore() {
        Thread.currentThread().setContextClassLoader(original);
        System.clearProperty("ae.backend");
    }

    @Test
    void d1_theHighestPriorityWinsInAnyOrder() throws IOException {
        install("Low", "High");
        assertEquals("high", Ae.getApiName());
        install("High", "Low");
        try (AeEventLoop loop = Ae.createEventLoop()) {
            assertEquals("high", loop.getApiName());
        }
    }

    @Test
    void d2_aProviderThatFailsIsSkippedAndKeepsItsCause() throws IOException {
        install("Missing", "Exploding", "Unavailable", "Unlinked", "Low");
        assertEquals("low", Ae.getApiName());

        List<AeBackendStatus> all = Ae.backends();
        assertEquals(
                List.of("unavailable", "unlinked", "low", "(not loaded)", "(not loaded)"),
                all.stream().map(AeBackendStatus::name).toList());
        assertEquals("no such kernel", all.get(0).whyUnavailable().orElseThrow().getMessage());
        assertInstanceOf(UnsatisfiedLinkError.class, all.get(1).whyUnavailable().orElseThrow());
        assertTrue(all.get(2).whyUnavailable().isEmpty());
        assertInstanceOf(
                ServiceConfigurationError.class, all.get(3).whyUnavailable().orElseThrow());
        assertEquals(
                "boom", all.get(4).whyUnavailable().orElseThrow().getCause().getMessage());
    }

    @Test
    void d2_aBackendThatCannotLoadGetsOneWarningAndOneForAnotherSystemNone() throws IOException {
        List<String> warnings = new ArrayList<>();
        Logger logger = Logger.getLogger("org.ae4j");
        logger.setFilter(line -> !warnings.add(line.getMessage()));
        try {
            install("Unavailable", "High");
            assertEquals("high", Ae.getApiName());
            install("Unavailable", "Unlinked", "Exploding", "High");
            Ae.builder().backend("high").build().close();
            assertEquals(List.of(), warnings);
            assertEquals("high", Ae.getApiName());
            Ae.createEventLoop().close();
        } finally {
            logger.setFilter(null);
        }
        assertEquals(1, warnings.size());
        assertTrue(warnings.get(0).matches("using the backend 'high'.*no such symbol.*"), warnings.get(0));
    }

    @Test
    void d3_theBuilderGoesBeforeThePropertyAndThatBeforePriority() throws IOException {
        install("Low", "High");
        System.setProperty("ae.backend", "low");
        assertEquals("low", Ae.getApiName());
        try (AeEventLoop loop = Ae.builder().backend("high").build()) {
            assertEquals("high", loop.getApiName());
        }
    }

    @Test
    void d3_aNamedBackendNeverFallsBack() throws IOException {
        install("Unavailable", "Low");
        for (Ae.Builder builder :
                List.of(Ae.builder().backend("unavailable"), Ae.builder().backend(new Unavailable()))) {
            IllegalStateException error = assertThrows(IllegalStateException.class, builder::build);
            assertEquals("backend 'unavailable' cannot run here: no such kernel. Available: low", error.getMessage());
            assertEquals("no such kernel", error.getCause().getMessage());
        }
        System.setProperty("ae.backend", "other");
        assertEquals(
                "backend 'other' is not installed. Available: low",
                assertThrows(IllegalStateException.class, Ae::createEventLoop).getMessage());
    }

    @Test
    void d4_withNoneUsableTheErrorGivesEachReasonAndTheArtifact() throws IOException {
        install("Unavailable", "Unlinked", "Exploding");
        String message =
                assertThrows(IllegalStateException.class, Ae::createEventLoop).getMessage();
        for (String part : List.of("no such kernel", "no such symbol", "boom", "org.ae4j:ae-nio-fallback")) {
            assertTrue(message.contains(part), message);
        }
    }

    @Test
    void d1_aThreadThatCannotSeeTheBackendsStillFindsThoseBesideTheApi() {
        Thread.currentThread().setContextClassLoader(ClassLoader.getPlatformClassLoader());
        assertEquals("beside", Ae.getApiName());
    }

    private void install(String... providers) throws IOException {
        Path file = directory.resolve("providers");
        Files.write(
                file,
                Arrays.stream(providers)
                        .map(name -> DiscoveryTest.class.getName() + "$" + name)
                        .toList());
        URL listing = file.toUri().toURL();
        Thread.currentThread().setContextClassLoader(new ClassLoader(original) {
            @Override
            public Enumeration<URL> getResources(String name) throws IOException {
                return name.endsWith(AeBackend.class.getName())
                        ? Collections.enumeration(List.of(listing))
                        : super.getResources(name);
            }
        });
    }

    abstract static class Fake implements AeBackend {
        private final int priority;

        Fake(int priority) {
            this.priority = priority;
        }

        @Override
        public String name() {
            return getClass().getSimpleName().toLowerCase(Locale.ROOT);
        }

        @Override
        public int priority() {
            return priority;
        }

        @Override
        public void checkAvailable() throws IOException {}

        @Override
        public AePoller openPoller() {
            return mock(AePoller.class);
        }
    }

    public static final class Beside extends Fake {
        public Beside() {
            super(0);
        }
    }

    public static final class Low extends Fake {
        public Low() {
            super(1);
        }
    }

    public static final class High extends Fake {
        public High() {
            super(2);
        }
    }

    public static final class Unlinked extends Fake {
        public Unlinked() {
            super(3);
        }

        @Override
        public void checkAvailable() {
            throw new UnsatisfiedLinkError("no such symbol");
        }
    }

    public static final class Unavailable extends Fake {
        public Unavailable() {
            super(4);
        }

        @Override
        public void checkAvailable() throws IOException {
            throw new IOException("no such kernel");
        }
    }

    public static final class Exploding extends Fake {
        public Exploding() {
            super(5);
            throw new IllegalStateException("boom");
        }
    }
}
