package org.ae4j.posix.faults;

import static java.util.stream.Collectors.toCollection;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.ae4j.posix.Abi;
import org.ae4j.posix.Errno;
import org.ae4j.posix.NativeLibrary;
import org.ae4j.posix.PosixIo;
import org.ae4j.posix.emulation.Linux;
import org.ae4j.posix.faults.Strikes.Call;
import org.ae4j.posix.internal.LibC;
import org.ae4j.spi.AePoller;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Fails each system call of a {@link Workout} in turn, in each way.
 *
 * @param <L> the poller's own binding
 */
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
public abstract class FailingSystemCalls<L> {
    private static final NativeLibrary<LibC> LIBC = NativeLibrary.libc(LibC.class);
    private static final Set<String> STREAM_CALLS = Set.of("read", "write", "recvfrom", "sendto");
    /** Those that only macOS or some backends need, and those that only put a failure or a user into words. */
    private static final Set<String> NOT_REACHED =
            Set.of("pipe", "accept", "isatty", "fcntl", "getpeereid", "strerror", "getpwuid_r", "getgrgid_r");

    public enum Failure {
        EINTR(Abi.EINTR),
        EAGAIN(Abi.EAGAIN),
        EMFILE(Abi.EMFILE),
        ENOMEM(Abi.ENOMEM),
        ECONNABORTED(Abi.ECONNABORTED),
        /** A read or a write moves one byte. */
        SHORT(0);

        final int errno;

        Failure(int errno) {
            this.errno = errno;
        }
    }

    private final Class<L> binding;
    private final Set<String> spared = new TreeSet<>();
    private boolean waking;

    protected FailingSystemCalls(Class<L> binding) {
        this.binding = binding;
    }

    /** The functions for one poller. */
    protected abstract L kernel() throws IOException;

    protected abstract AePoller openPoller(L kernel, PosixIo io) throws IOException;

    /** TCP and UDP are the same code under every poller, so one backend is enough for them. */
    protected boolean coversSockets() {
        return false;
    }

    /** False for a call that no kernel fails in this way, and whose failure could be reported to nobody. */
    protected boolean canFail(Call call, Failure failure) {
        return true;
    }

    @ParameterizedTest
    @EnumSource
    final void eachFailureIsRetriedOrReportedAndLeavesNoTrace(Failure failure) throws Exception {
        assumeTrue(OS.LINUX.isCurrentOs(), "leaks are found in Linux's /proc");
        LibC libc = LIBC.get();
        Constructor<PosixIo> withLibC = PosixIo.class.getDeclaredConstructor(LibC.class);
        withLibC.setAccessible(true);
        Set<String> struck = new TreeSet<>();
        for (int burst : failure == Failure.ENOMEM ? List.of(1, 3) : List.of(1)) {
            struck.addAll(Strikes.sweep(burst, strikes -> {
                Strikes.Interceptor faults = call -> make(call, failure, strikes);
                PosixIo io = withLibC.newInstance(Strikes.intercept(LibC.class, libc, faults));
                new Workout(
                                strikes,
                                Errno.exception("", failure.errno).getMessage().substring(": ".length()))
                        .run(
                                coversSockets(),
                                () -> markingWakeUps(openPoller(Strikes.intercept(binding, kernel(), faults), io)));
            }));
        }
        if (failure == Failure.SHORT) {
            assertTrue(struck.containsAll(coversSockets() ? STREAM_CALLS : Set.of("read", "write")), struck::toString);
        } else {
            assertEquals(Set.of(), neverStruck(struck), "functions that the workout does not reach");
        }
    }

    private Set<String> neverStruck(Set<String> struck) {
        return Stream.of(coversSockets() ? LibC.class : binding, binding)
                .flatMap(type -> Stream.of(type.getMethods()))
                .map(Method::getName)
                .filter(name -> !struck.contains(name) && !NOT_REACHED.contains(name) && !spared.contains(name))
                .collect(toCollection(TreeSet::new));
    }

    private AePoller markingWakeUps(AePoller poller) {
        return Strikes.intercept(AePoller.class, poller, call -> {
            waking = call.name().equals("wakeup");
            try {
                return call.proceed();
            } finally {
                waking = false;
            }
        });
    }

    private Object make(Call call, Failure failure, Strikes strikes) throws Throwable {
        if (failure == Failure.SHORT) {
            int count = call.name().equals("splice") ? 4 : call.name().equals("sendfile") ? 3 : 2;
            if (movesStreamBytes(call) && (long) call.arguments().get(count) > 1 && strikes.hits(call)) {
                call.arguments().set(count, 1L);
            }
            return call.proceed();
        }
        // A write to a wake-up pipe can be interrupted, find no memory or find the pipe full, and nothing else.
        if (!canFail(call, failure) || (waking && (failure == Failure.EMFILE || failure == Failure.ECONNABORTED))) {
            spared.add(call.name());
            return call.proceed();
        }
        if (!strikes.hits(call)) {
            return call.proceed();
        }
        if (takesEffectAnyway(call, failure)) {
            call.proceed();
        }
        int result = Linux.fail(failure.errno);
        return call.method().getReturnType() == long.class ? (Object) (long) result : (Object) result;
    }

    private static boolean movesStreamBytes(Call call) {
        boolean addressed = Set.of("recvfrom", "sendto").contains(call.name())
                && (long) call.arguments().get(4) != 0;
        return (STREAM_CALLS.contains(call.name()) && !addressed)
                || Set.of("splice", "sendfile").contains(call.name());
    }

    /** A failed close frees the number, an interrupted connect goes on, and a full pipe is readable. */
    private boolean takesEffectAnyway(Call call, Failure failure) {
        return call.name().equals("close")
                || (call.name().equals("connect") && failure == Failure.EINTR)
                || (waking && failure == Failure.EAGAIN);
    }
}
