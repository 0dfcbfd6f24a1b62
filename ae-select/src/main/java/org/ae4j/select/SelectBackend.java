package org.ae4j.select;

import java.io.IOException;
import java.util.Map;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.Os;
import org.ae4j.posix.PosixIo;
import org.ae4j.select.internal.LibSelect;
import org.ae4j.spi.AeBackend;
import org.ae4j.spi.AePoller;

/**
 * {@code select(2)}, with sets as long as the highest descriptor needs; only illumos has a limit, of 65,536. Each poll
 * takes time in proportion to the descriptors watched. Any thread may call it.
 */
public final class SelectBackend implements AeBackend {
    /** Under its plain name, macOS's function refuses more than 1,024 descriptors. */
    private static final NativeLibrary<LibSelect> LIBRARY = NativeLibrary.of(
            LibSelect.class, Map.of("select", runsOn(Os.MACOS) ? "select$DARWIN_EXTSN" : "select"), "c");

    /** Loads nothing native. */
    public SelectBackend() {}

    @Override
    public String name() {
        return "select";
    }

    @Override
    public int priority() {
        return 200;
    }

    @Override
    public void checkAvailable() throws IOException {
        LIBRARY.get();
    }

    @Override
    public AePoller openPoller() throws IOException {
        return new SelectPoller(LIBRARY.get(), PosixIo.open(), runsOn(Os.ILLUMOS) ? 65_535 : Integer.MAX_VALUE);
    }

    private static boolean runsOn(Os os) {
        return Os.current().filter(os::equals).isPresent();
    }
}
