import org.jspecify.annotations.NullMarked;

/** A garbage-free timer queue with exact order. */
@NullMarked
module org.ae4j.timers {
    requires static org.jspecify;

    exports org.ae4j.timers;
}
