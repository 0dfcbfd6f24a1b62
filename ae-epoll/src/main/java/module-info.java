import org.jspecify.annotations.NullMarked;

/** The epoll backend, for Linux. */
@NullMarked
module org.ae4j.epoll {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.epoll;

    // jnr-ffi implements the binding in an unnamed module, which a qualified export cannot name.
    opens org.ae4j.epoll.internal;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.epoll.EpollBackend;
}
