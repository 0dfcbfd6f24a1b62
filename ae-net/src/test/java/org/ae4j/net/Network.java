package org.ae4j.net;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeIo;
import org.ae4j.spi.AeBackend;
import org.ae4j.support.Installed;
import org.ae4j.testkit.SimBackend;
import org.junit.jupiter.api.condition.OS;

/** What lies outside the loop under test: its peers, and the passing of time. */
abstract class Network implements AutoCloseable {
    static final String SIMULATOR = "sim";

    final SpyBackend spy;
    /** It never runs the code under test. It lends its descriptors to peers, and the spy does not see them. */
    final AeEventLoop outside;

    private Network(AeBackend backend) {
        spy = new SpyBackend(backend);
        outside = Ae.builder().backend(backend).build();
    }

    static Network of(String backend) {
        return backend.equals(SIMULATOR) ? new Simulated() : new Real(backend);
    }

    /** Starts to connect. The options are for TCP. */
    abstract Wire dial(SocketAddress address, Map<SocketOption<?>, ?> options) throws IOException;

    /** Keeps an address at which nobody listens from being taken. */
    abstract AutoCloseable reserve(InetSocketAddress address) throws IOException;

    /** Moves the clock, and runs nothing. */
    abstract void stall(Duration time);

    /** Gives the kernel and other threads a moment, and returns the nanoseconds that it took by the loop's clock. */
    abstract long nap();

    @Override
    public void close() {
        outside.close();
    }

    private static final class Real extends Network {
        Real(String name) {
            super(Installed.named(name));
        }

        @Override
        Wire dial(SocketAddress address, Map<SocketOption<?>, ?> options) throws IOException {
            return Wire.Jdk.connect(address, options);
        }

        @Override
        AutoCloseable reserve(InetSocketAddress address) throws IOException {
            // A socket that is bound but not listening refuses clients on Linux. On macOS it ignores them.
            return OS.LINUX.isCurrentOs() ? SocketChannel.open().bind(address) : () -> {};
        }

        @Override
        void stall(Duration time) {
            spy.skip(time);
        }

        @Override
        long nap() {
            long start = System.nanoTime();
            LockSupport.parkNanos(100_000);
            return System.nanoTime() - start;
        }
    }

    private static final class Simulated extends Network {
        private static final Duration NAP = Duration.ofMillis(1);

        Simulated() {
            super(new SimBackend());
        }

        @Override
        Wire dial(SocketAddress address, Map<SocketOption<?>, ?> options) throws IOException {
            AeIo io = outside.io();
            int fd = io.connect(address, null, address instanceof InetSocketAddress ? options : Map.of());
            io.await(fd, Ae.WRITABLE, 1000);
            assertTrue(io.finishConnect(fd), "the listener is silent");
            return new Wire.Descriptor(io, fd);
        }

        @Override
        AutoCloseable reserve(InetSocketAddress address) {
            return () -> {};
        }

        @Override
        void stall(Duration time) {
            AtomicBoolean over = new AtomicBoolean();
            outside.after(time, () -> over.set(true));
            while (!over.get()) {
                outside.processEvents(Ae.TIME_EVENTS);
            }
        }

        @Override
        long nap() {
            // Look-ups run on real threads, even here.
            LockSupport.parkNanos(100_000);
            stall(NAP);
            return NAP.toNanos();
        }
    }
}
