import org.jspecify.annotations.NullMarked;

/** The kqueue backend, for macOS, FreeBSD and OpenBSD. */
@NullMarked
module org.ae4j.kqueue {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.kqueue;

    // jnr-ffi implements the binding in an unnamed module, which a qualified export cannot name.
    opens org.ae4j.kqueue.internal;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.kqueue.KqueueBackend;
}
