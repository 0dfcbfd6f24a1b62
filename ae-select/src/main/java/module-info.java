import org.jspecify.annotations.NullMarked;

/** The select backend, for Linux, macOS, the BSDs and illumos. */
@NullMarked
module org.ae4j.select {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.select;

    // jnr-ffi implements the binding in an unnamed module, which a qualified export cannot name.
    opens org.ae4j.select.internal;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.select.SelectBackend;
}
