package org.ae4j.posix;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Map;
import jnr.ffi.LibraryLoader;
import jnr.ffi.LibraryOption;
import org.jspecify.annotations.Nullable;

/**
 * C functions bound to a Java interface, on first use. Keep one in a static field. Any thread may call it.
 *
 * <p>Give the interface {@code int} and {@code long} parameters only, with addresses from {@link Scratch}: such a call
 * takes about 10 ns and allocates nothing. It must be public, and on the module path its package must be opened or
 * exported to all modules. A function that the library lacks throws {@link UnsatisfiedLinkError} when it is called.
 *
 * <pre>{@code
 * class Pid {
 *     public interface Functions {
 *         int getpid();
 *     }
 *
 *     private static final NativeLibrary<Functions> LIBC = NativeLibrary.libc(Functions.class);
 *
 *     static int get() throws IOException {
 *         return LIBC.get().getpid();
 *     }
 * }
 * }</pre>
 *
 * @param <T> the interface
 */
public final class NativeLibrary<T> {
    private static final String UNPACK_ELSEWHERE = ". It is unpacked to java.io.tmpdir: set -Djffi.extract.dir to a"
            + " directory that is writable and allows execution";

    /** Why jffi failed to load. It is kept because a second attempt says only that a class could not be initialised. */
    private static volatile @Nullable Throwable jffiFailure;

    private final Class<T> type;
    private final Map<String, String> symbols;
    private final String[] libraries;
    private @Nullable T bound;

    private NativeLibrary(Class<T> type, Map<String, String> symbols, String... libraries) {
        this.type = type;
        this.symbols = Map.copyOf(symbols);
        this.libraries = libraries.clone();
    }

    /** Functions of the C library. */
    public static <T> NativeLibrary<T> libc(Class<T> type) {
        return of(type, Map.of(), "c");
    }

    /**
     * Functions of other libraries, or under other names.
     *
     * @param symbols the symbol for each method whose name differs from it
     * @param libraries short names, such as {@code c}, or paths
     */
    public static <T> NativeLibrary<T> of(Class<T> type, Map<String, String> symbols, String... libraries) {
        return new NativeLibrary<>(type, symbols, libraries);
    }

    /** Returns the bound functions. If they cannot be bound, the exception gives the reason and the remedy. */
    public synchronized T get() throws IOException {
        if (bound == null) {
            Os.require(Os.values());
            loadJffi();
            try {
                LibraryLoader<? extends T> loader =
                        LibraryLoader.create(SixthArgument.protect(type)).option(LibraryOption.LoadNow, true);
                symbols.forEach(loader::map);
                for (String library : libraries) {
                    loader.library(versioned(library));
                }
                bound = loader.failImmediately().load();
            } catch (LinkageError | RuntimeException e) {
                throw new IOException(
                        "cannot bind " + String.join(", ", libraries) + ": " + rootCause(e) + remedy(e, ""), e);
            }
        }
        return bound;
    }

    /**
     * For a short name jnr-ffi searches directories, which is slow, and in /usr/lib finds a 32-bit library on
     * illumos and a linker script on FreeBSD. A versioned name goes straight to the system's loader.
     */
    private static String versioned(String library) {
        if (Abi.OS == Os.ILLUMOS && (library.equals("c") || library.equals("socket"))) {
            return "lib" + library + ".so.1";
        }
        if (Abi.OS == Os.LINUX && library.equals("c")) {
            return "libc.so.6";
        }
        return Abi.OS == Os.FREEBSD && library.equals("c") ? "libc.so.7" : library;
    }

    @SuppressWarnings("StaticAssignmentOfThrowable") // The failure is the whole JVM's, and cannot be had again.
    private static void loadJffi() throws IOException {
        Throwable failure = jffiFailure;
        if (failure == null) {
            try {
                NativeBuffer.addressOf(ByteBuffer.allocateDirect(1));
                return;
            } catch (LinkageError | RuntimeException e) {
                failure = jffiFailure = e;
            }
        }
        throw new IOException(
                "cannot load jffi's native library (" + rootCause(failure) + ")" + remedy(failure, UNPACK_ELSEWHERE),
                failure);
    }

    /** jffi keeps only the text of some causes, so the text is all there is to go by. */
    private static String remedy(Throwable failure, String otherwise) {
        String cause = rootCause(failure);
        if (cause.contains("IllegalCallerException")) {
            return ". Allow it with --enable-native-access=ALL-UNNAMED, or on the module path"
                    + " --enable-native-access=jffi";
        }
        // A relocated class does not find its native methods, of which getVersion is the first to be called.
        if (cause.matches(".*(ClassNotFound|NoClassDefFound|could not locate stub|Foreign\\.getVersion).*")) {
            return ". Ship jnr-ffi and its dependencies whole, with jffi's native jar, and neither minimised nor"
                    + " relocated";
        }
        return otherwise;
    }

    /** The root cause on one line, without the stack trace that jffi adds to its message. */
    private static String rootCause(Throwable failure) {
        Throwable root = failure;
        while (root.getCause() != null) {
            root = root.getCause();
        }
        return root.toString().lines().takeWhile(line -> !line.startsWith("\t")).collect(joining(" "));
    }
}
