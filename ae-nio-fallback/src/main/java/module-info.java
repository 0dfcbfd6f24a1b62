import org.jspecify.annotations.NullMarked;

/** The backend in pure Java, for any system. */
@NullMarked
module org.ae4j.nio {
    requires transitive org.ae4j;
    requires static org.jspecify;

    exports org.ae4j.nio;

    provides org.ae4j.spi.AeBackend with
            org.ae4j.nio.NioBackend;
}
