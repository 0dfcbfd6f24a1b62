import org.jspecify.annotations.NullMarked;

/** The event ports backend, for illumos. */
@NullMarked
module org.ae4j.evport {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.evport;

    // jnr-ffi implements the binding in an unnamed module, which a qualified export cannot name.
    opens org.ae4j.evport.internal;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.evport.EvportBackend;
}
