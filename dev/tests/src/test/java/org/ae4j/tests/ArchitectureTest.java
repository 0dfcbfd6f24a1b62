package org.ae4j.tests;

import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.INTERFACES;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.assignableTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.simpleName;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.fields;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import com.tngtech.archunit.library.dependencies.SliceAssignment;
import com.tngtech.archunit.library.dependencies.SliceIdentifier;
import org.ae4j.AeFileProc;
import org.ae4j.AeIo;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The arrows between the modules, and between the parts of ae-net. */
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
        "org.ae4j.internal, org.ae4j org.ae4j.spi org.ae4j.shared org.ae4j.timers",
        "org.ae4j.shared, org.ae4j jdk.jfr",
        "org.ae4j.posix.., org.ae4j org.ae4j.spi jnr.ffi.. com.kenai.jffi org.objectweb.asm jdk.net",
        "org.ae4j.evport.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.epoll.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.kqueue.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.select.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.examples.poll.., org.ae4j org.ae4j.spi org.ae4j.posix",
        "org.ae4j.nio.., org.ae4j org.ae4j.spi",
        "org.ae4j.net.., javax.net.ssl org.ae4j.spi org.ae4j org.ae4j.shared",
        "org.ae4j.netty.., javax.net.ssl org.ae4j org.ae4j.spi org.ae4j.net io.netty..",
        "org.ae4j.testkit.., javax.net.ssl javax.security.auth.x500 org.ae4j org.ae4j.spi org.junit.. org.opentest4j jdk.net"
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
    void thePartsOfConnectionsUseOnlyThoseBelow() {
        layeredArchitecture()
                .consideringOnlyDependenciesInLayers()
                .layer("public names")
                .definedBy("org.ae4j.net")
                .layer("endpoints")
                .definedBy("org.ae4j.net.endpoint")
                .layer("streams")
                .definedBy("org.ae4j.net.stream")
                .layer("transports")
                .definedBy("org.ae4j.net.transport")
                .layer("buffers")
                .definedBy("org.ae4j.net.buffer")
                .whereLayer("endpoints")
                .mayOnlyAccessLayers("public names", "streams", "transports", "buffers")
                .whereLayer("streams")
                .mayOnlyAccessLayers("public names", "transports", "buffers")
                .whereLayer("transports")
                .mayOnlyAccessLayers("buffers")
                .whereLayer("buffers")
                .mayNotAccessAnyLayer()
                .check(MAIN);
    }

    /** The public classes hand their work down, so all that may point back at them is an interface, a value, an exception or AeTls, which uses none of them. */
    @Test
    void thePartsOfConnectionsCallNoPublicClass() {
        noClasses()
                .that()
                .resideInAPackage("org.ae4j.net.*")
                .should()
                .dependOnClassesThat(resideInAPackage("org.ae4j.net")
                        .and(not(INTERFACES))
                        .and(not(simpleName("AeTls")))
                        .and(not(assignableTo(Record.class)))
                        .and(not(assignableTo(Enum.class)))
                        .and(not(assignableTo(Exception.class))))
                .check(MAIN);
    }

    @Test
    void thePartsOfAConnectionFormNoCycle() {
        SliceAssignment byOutermostClass = new SliceAssignment() {
            @Override
            public SliceIdentifier getIdentifierOf(JavaClass type) {
                return type.getPackageName().equals("org.ae4j.net.stream")
                        ? SliceIdentifier.of(type.getName().replaceAll("\\$.*", ""))
                        : SliceIdentifier.ignore();
            }

            @Override
            public String getDescription() {
                return "the classes of org.ae4j.net.stream";
            }
        };
        slices().assignedFrom(byOutermostClass).should().beFreeOfCycles().check(MAIN);
    }

    @Test
    void onlyMemoryReadsTheBudget() {
        noClasses()
                .that()
                .doNotHaveSimpleName("Memory")
                .should()
                .callMethod("org.ae4j.net.buffer.Budget", "used")
                .orShould()
                .callMethod("org.ae4j.net.buffer.Budget", "limit")
                .check(MAIN);
    }

    @Test
    void streamsKnowNoDescriptors() {
        noClasses()
                .that()
                .resideInAPackage("org.ae4j.net.stream")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(AeIo.class, AeFileProc.class)
                .check(MAIN);
    }

    @Test
    void theFieldsOfTheLoopAndOfConnectionsArePrivate() {
        fields().that()
                .areDeclaredInClassesThat()
                .resideInAnyPackage(
                        "org.ae4j", "org.ae4j.internal", "org.ae4j.shared", "org.ae4j.timers", "org.ae4j.net..")
                .and()
                .areNotStatic()
                .and()
                .doNotHaveModifier(JavaModifier.SYNTHETIC)
                .should()
                .bePrivate()
                .check(MAIN);
    }

    @Test
    void theExportedPackageOfConnectionsHoldsPublicNamesOnly() {
        classes()
                .that()
                .resideInAPackage("org.ae4j.net")
                .and()
                .doNotHaveSimpleName("package-info")
                .should()
                .bePublic()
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
                .haveNameNotMatching(".*\\.FlightEvents\\b.*")
                .should()
                .dependOnClassesThat()
                .resideInAPackage("jdk.jfr..")
                .check(MAIN);
    }

    @Test
    void connectionsTakeTheirTimeFromTheLoop() {
        noClasses()
                .that()
                .resideInAnyPackage("org.ae4j.net..", "org.ae4j.netty..", "org.ae4j.examples.resp..")
                .should()
                .callMethod(System.class, "nanoTime")
                .orShould()
                .callMethod(System.class, "currentTimeMillis")
                .check(MAIN);
    }
}
