package org.ae4j.kqueue;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.ae4j.kqueue.internal.LibKqueue;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/**
 * The kqueue of macOS, FreeBSD and OpenBSD. The system property {@code ae.kqueue.library} names another library to
 * take it from, such as libkqueue on Linux. Any thread may call it.
 */
public final class KqueueBackend implements AeBackend {
    private static final String LIBC = "c";
    private static final Map<String, NativeLibrary<LibKqueue>> LIBRARIES = new ConcurrentHashMap<>();

    private final String library;

    /** Loads nothing native. */
    public KqueueBackend() {
        this(System.getProperty("ae.kqueue.library", LIBC));
    }

    KqueueBackend(String library) {
        this.library = library;
    }

    @Override
    public String name() {
        return "kqueue";
    }

    @Override
    public int priority() {
        return 300;
    }

    @Override
    public void checkAvailable() throws IOException {
        bind(layout());
    }

    @Override
    public AePoller openPoller() throws IOException {
        Layout layout = layout();
        return new KqueuePoller(bind(layout), layout, PosixIo.open());
    }

    private Layout layout() throws IOException {
        Os os = library.equals(LIBC) ? Os.require(Os.MACOS, Os.FREEBSD, Os.OPENBSD) : Os.require(Os.values());
        return Layout.of(os, System.getProperty("os.arch"));
    }

    private LibKqueue bind(Layout layout) throws IOException {
        LibKqueue c = LIBRARIES
                .computeIfAbsent(library, name -> NativeLibrary.of(LibKqueue.class, layout.symbols(), name, LIBC))
                .get();
        try {
            // A missing function is noticed only when it is called, so each is called here with arguments that have no
            // effect.
            c.kevent(-1, 0, 0, 0, 0, 0);
            c.fstat(-1, 0);
        } catch (UnsatisfiedLinkError e) {
            throw new IOException("cannot take kqueue from the library '" + library + "': " + e.getMessage(), e);
        }
        return c;
    }
}
