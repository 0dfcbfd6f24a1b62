import org.jspecify.annotations.NullMarked;

/** What a native backend needs besides its poller. */
@NullMarked
@SuppressWarnings("requires-automatic") // jnr-ffi has no module descriptors.
module org.ae4j.posix {
    requires transitive org.ae4j;
    requires org.jnrproject.ffi;
    requires jffi;
    // jnr-ffi needs these, and as an automatic module it cannot say so.
    requires jdk.unsupported;
    requires java.logging;
    requires org.objectweb.asm;
    requires org.objectweb.asm.commons;
    requires org.objectweb.asm.tree.analysis;
    requires org.objectweb.asm.util;
    requires static jdk.net;
    requires static org.jspecify;

    exports org.ae4j.posix;

    // jnr-ffi implements the binding in an unnamed module, which a qualified export cannot name.
    opens org.ae4j.posix.internal;
}
