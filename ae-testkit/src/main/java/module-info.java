import org.jspecify.annotations.NullMarked;

/** The conformance suite for backends, and a simulated backend for testing network code. */
@NullMarked
module org.ae4j.testkit {
    requires transitive org.ae4j;
    requires transitive org.junit.jupiter.api;
    requires java.management;
    requires static jdk.net;
    requires static org.jspecify;

    exports org.ae4j.testkit;

    opens org.ae4j.testkit to
            org.junit.platform.commons;
    opens org.ae4j.testkit.rules to
            org.junit.platform.commons;
}
