package org.ae4j.epoll.internal;

/** Linux's functions for the epoll poller. Every pointer is a {@code long}. Any thread may call them. */
public interface LibEpoll {
    int epoll_create1(int flags);

    int epoll_ctl(int epoll, int operation, int fd, long event);

    int epoll_wait(int epoll, long events, int maxEvents, int millis);

    int eventfd(int initialValue, int flags);

    int eventfd_write(int fd, long value);

    int timerfd_create(int clock, int flags);

    int timerfd_settime(int fd, int flags, long newValue, long oldValue);
}
