import org.jspecify.annotations.NullMarked;

/** Netty's pipelines and bootstraps on ae4j's loops. Start at {@link org.ae4j.netty.AeNetty}. */
@NullMarked
module org.ae4j.netty {
    requires transitive org.ae4j.net;
    requires transitive io.netty.buffer;
    requires transitive io.netty.common;
    requires transitive io.netty.transport;
    requires io.netty.codec;
    requires io.netty.handler;
    requires java.logging;
    requires static org.jspecify;

    exports org.ae4j.netty;
}
