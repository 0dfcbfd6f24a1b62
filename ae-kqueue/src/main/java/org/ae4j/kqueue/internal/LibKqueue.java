package org.ae4j.kqueue.internal;

/** The C functions of the kqueue poller. Every pointer is a {@code long}. Any thread may call them. */
public interface LibKqueue {
    int kqueue();

    int kevent(int kqueue, long changes, int changeCount, long events, int maxEvents, long timeout);

    int fstat(int fd, long stat);

    int isatty(int fd);
}
