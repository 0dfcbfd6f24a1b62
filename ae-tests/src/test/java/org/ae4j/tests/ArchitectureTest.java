package org.ae4j.tests;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows between the modules. */
class ArchitectureTest {
    private static final JavaClasses MAIN = new ClassFileImporter()
            .withImportOption(new ImportOption.DoNotIncludeTests())
            .withImportOption(location -> !location.contains("-tests.jar"))
            .importPackages("org.ae4j");

    @ParameterizedTest
    @CsvSource({
        "org.ae4j.timers, ''",
        "org.ae4j, org.ae4j.spi org.ae4j.internal",
        "org.ae4j.spi, org.ae4j",
        "org.ae4j.internal, org.ae4j org.ae4j.spi org.ae4j.timers jdk.jfr",
        "org.ae4j.posix.., org.ae4j org.ae4j.spi jnr.ffi.. com.kenai.jffi org.objectweb.asm",
        "org.ae4j.evport.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.epoll.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.kqueue.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.select.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.examples.poll.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.nio.., org.ae4j org.ae4j.spi",
        "org.ae4j.net.., org.ae4j jdk.jfr",
        "org.ae4j.testkit.., org.ae4j org.ae4j.spi org.junit.. org.opentest4j"
    })
    void aPackageUsesOnly(String user, String allowed) {
        String[] packages = (user + " java.. org.jspecify.. " + allowed).split(" ", 0);
        classes()
                .that()
                .resideInAPackage(user)
                .should()
                .onlyDependOnClassesThat()
                .resideInAnyPackage(packages)
                .check(MAIN);
    }

    @Test
    void theNioBackendUsesNoReflection() {
        noClasses()
                .that()
                .resideInAPackage("org.ae4j.nio..")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("java.lang.reflect")
                .check(MAIN);
    }

    @Test
    void onlyItsOwnClassesNameTheFlightRecorder() {
        noClasses()
                .that()
                .haveNameNotMatching(".*\\.(SlowCallbacks|SlowHandlers)\\b.*")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("jdk.jfr..")
                .check(MAIN);
    }

    @Test
    void connectionsTakeTheirTimeFromTheLoop() {
        noClasses()
                .that()
                .resideInAnyPackage("org.ae4j.net..", "org.ae4j.examples.resp..")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(MAIN);
    }
}
