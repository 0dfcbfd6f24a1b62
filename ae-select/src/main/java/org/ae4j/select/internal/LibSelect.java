package org.ae4j.select.internal;

/** The C function for the select poller. Every pointer is a {@code long}. Any thread may call it. */
public interface LibSelect {
    int select(int count, long readable, long writable, long exceptional, long timeout);
}
