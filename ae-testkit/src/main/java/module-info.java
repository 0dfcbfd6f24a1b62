import org.jspecify.annotations.NullMarked;

/** A simulated backend, for testing network code. */
@NullMarked
module org.ae4j.testkit {
    requires transitive org.ae4j;
    requires transitive org.junit.jupiter.api;
    requires static org.jspecify;

    exports org.ae4j.testkit;
}
