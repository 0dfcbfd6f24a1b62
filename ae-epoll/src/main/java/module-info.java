import org.jspecify.annotations.NullMarked;

/** The epoll backend, for Linux. */
@NullMarked
module org.ae4j.epoll {
    requires transitive org.ae4j;
    requires org.ae4j.posix;
    requires static org.jspecify;

    exports org.ae4j.epoll;
    exports org.ae4j.epoll.internal to
            org.jnrproject.ffi;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.epoll.EpollBackend;
}
