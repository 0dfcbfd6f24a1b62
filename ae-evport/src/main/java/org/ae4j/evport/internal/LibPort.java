package org.ae4j.evport.internal;

/** The C functions of the event port poller. Every pointer is a {@code long}. Any thread may call them. */
public interface LibPort {
    int port_create();

    int port_associate(int port, int source, long object, int events, long user);

    int port_dissociate(int port, int source, long object);

    int port_getn(int port, long events, int maxEvents, long count, long timeout);

    int poll(long fds, long count, int millis);

    // This function is variadic, but illumos passes a variadic int like any other.
    int fcntl(int fd, int command, int argument);
}
