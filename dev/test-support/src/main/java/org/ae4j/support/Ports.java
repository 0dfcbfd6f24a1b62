package org.ae4j.support;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.util.concurrent.atomic.AtomicInteger;

/** Ports for a program that has to be told its port before it starts. */
public final class Ports {
    /** No system hands out ports this low by itself, so a test in another JVM cannot be given one meanwhile. */
    private static final int FIRST = 10_000, LAST = 30_000;

    /** Each JVM starts in a place of its own. */
    private static final AtomicInteger NEXT =
            new AtomicInteger(FIRST + (int) (ProcessHandle.current().pid() % 1000) * 16);

    private Ports() {}

    /** A loopback port that is free now, and that this JVM has not returned before. */
    public static int free() throws IOException {
        while (true) {
            int port = NEXT.getAndIncrement();
            try (ServerSocket probe = new ServerSocket(port, 1, InetAddress.getLoopbackAddress())) {
                return probe.getLocalPort();
            } catch (BindException taken) {
                if (port >= LAST) {
                    throw taken;
                }
            }
        }
    }
}
