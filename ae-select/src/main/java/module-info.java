import org.jspecify.annotations.NullMarked;

/** The select backend, for Linux, macOS, the BSDs and illumos. */
@NullMarked
module org.ae4j.select {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.select;
    exports org.ae4j.select.internal to
            org.jnrproject.ffi;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.select.SelectBackend;
}
