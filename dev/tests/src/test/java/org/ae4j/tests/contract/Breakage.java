package org.ae4j.tests.contract;

import static java.net.StandardSocketOptions.TCP_NODELAY;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.tests.contract.WrappedPoller.changing;
import static org.ae4j.tests.contract.WrappedPoller.ignoringUpdate;
import static org.ae4j.tests.contract.WrappedPoller.waiting;

import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import org.ae4j.AeIo;
import org.ae4j.spi.AeFiredEvents;
import org.ae4j.spi.AePoller;

/** Ways to break a backend, each with a test that must catch it and words that its failure must hold. */
@SuppressWarnings("ImmutableEnumChecker") // the state is in the pollers that a function makes, not in the function
enum Breakage {
    ACCEPTS_A_CLOSED_FD("f4_anFdThatIsNotOpenIsRefused", "must be refused", real -> new WrappedPoller(real) {
        @Override
        public void update(int fd, int oldMask, int newMask) throws IOException {
            try {
                super.update(fd, oldMask, newMask);
            } catch (IOException ignored) {
                // The fault.
            }
        }
    }),

    DROPS_A_DIRECTION_ON_UPDATE(
            "f2_registeringAddsToTheDirectionsAlreadyThere", "must keep the other", real -> new WrappedPoller(real) {
                private final Map<Integer, Integer> added = new HashMap<>();

                @Override
                public void update(int fd, int oldMask, int newMask) throws IOException {
                    super.update(fd, oldMask, newMask);
                    added.put(fd, newMask & ~oldMask);
                }

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    super.poll(timeoutNanos, (fd, mask) -> fired.add(fd, mask & added.getOrDefault(fd, NONE)));
                }
            }),

    NEVER_STOPS_WATCHING(
            "f5_deletingBothDirectionsWhenOnlyOneIsRegistered", "the loop must sleep", real -> new WrappedPoller(real) {
                @Override
                public void update(int fd, int oldMask, int newMask) throws IOException {
                    if (newMask != NONE) {
                        super.update(fd, oldMask, newMask);
                    }
                }
            }),

    EDGE_TRIGGERED("f6_aReadProcRunsOnEveryPassUntilAllIsRead", "stays readable", real -> new WrappedPoller(real) {
        private Set<Integer> wereReady = Set.of();

        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            Map<Integer, Integer> ready = pollReal(timeoutNanos);
            ready.forEach((fd, mask) -> {
                if (!wereReady.contains(fd)) {
                    fired.add(fd, mask);
                }
            });
            wereReady = ready.keySet();
        }
    }),

    ONE_DIRECTION_AT_A_TIME(
            "f7_theReadProcRunsBeforeTheWriteProc", "read and then write", real -> new WrappedPoller(real) {
                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    pollReal(timeoutNanos).forEach((fd, mask) -> fired.add(fd, Integer.lowestOneBit(mask)));
                }
            }),

    REPORTS_DIRECTIONS_THAT_ARE_NOT_READY(
            "f9_theMaskHoldsWhatIsBothReadyAndRegistered", "not ready", real -> new WrappedPoller(real) {
                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    super.poll(timeoutNanos, (fd, mask) -> fired.add(fd, READABLE | WRITABLE));
                }
            }),

    IGNORES_HANG_UP("f12_endOfStreamIsReadable", "end of a stream must be READABLE", real -> new WrappedPoller(real) {
        private final Set<Object> ended = new HashSet<>();

        @Override
        Object afterIo(String method, Object[] arguments, Object result) {
            if (method.equals("read") && result.equals(-1)) {
                ended.add(arguments[0]);
            }
            return result;
        }

        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            super.poll(timeoutNanos, (fd, mask) -> fired.add(fd, ended.contains(fd) ? NONE : mask));
        }
    }),

    FAILS_ON_A_CLOSED_FD(
            "f15_anFdClosedBehindTheLoopsBackDoesNotDisturbOthers",
            "Bad file descriptor",
            real -> new WrappedPoller(real) {
                private final Set<Object> watched = new HashSet<>();
                private boolean watchesAClosedFd;

                @Override
                public void update(int fd, int oldMask, int newMask) throws IOException {
                    super.update(fd, oldMask, newMask);
                    watched.add(fd);
                }

                @Override
                Object afterIo(String method, Object[] arguments, Object result) {
                    watchesAClosedFd |= method.equals("close") && watched.contains(arguments[0]);
                    return result;
                }

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    if (watchesAClosedFd) {
                        throw new IOException("Bad file descriptor");
                    }
                    super.poll(timeoutNanos, fired);
                }
            }),

    STOPS_AT_1024("f16_highNumbersWork", "above 1,023 must be readable", real -> new WrappedPoller(real) {
        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            super.poll(timeoutNanos, (fd, mask) -> fired.add(fd, fd < 1024 ? mask : NONE));
        }
    }),

    STARVES_HIGH_FDS("f17_noReadyFdIsStarved", "must get its turn", real -> new WrappedPoller(real) {
        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            pollReal(timeoutNanos).entrySet().stream()
                    .limit(64)
                    .forEach(lowest -> fired.add(lowest.getKey(), lowest.getValue()));
        }
    }),

    IGNORES_BOTH_TO_WRITABLE(
            "s1_aDirectionThatIsTakenAwayNoLongerEndsTheWait",
            "from RW to W",
            ignoringUpdate(READABLE | WRITABLE, WRITABLE)),

    IGNORES_BOTH_TO_READABLE(
            "s1_aDirectionThatIsTakenAwayNoLongerEndsTheWait",
            "from RW to R",
            ignoringUpdate(READABLE | WRITABLE, READABLE)),

    IGNORES_WRITABLE_TO_READABLE(
            "s1_everyChangeOfMaskHoldsFromTheNextPoll", "from W to R", ignoringUpdate(WRITABLE, READABLE)),

    OVERFLOWS_A_LONG_TIMEOUT(
            "t9_aPollWithAHugeTimeoutWaitsAndSeesIo",
            "the loop must sleep",
            waiting(nanos -> nanos > MILLISECONDS.toNanos(Integer.MAX_VALUE) ? 0 : nanos)),

    ROUNDS_TIMEOUTS_DOWN(
            "t12_aWaitTakesAHandfulOfPasses",
            "must not spin",
            waiting(nanos -> nanos < 0 ? -1 : MILLISECONDS.toNanos(NANOSECONDS.toMillis(nanos)))),

    TAKES_ZERO_FOR_NO_LIMIT(
            "p5_noWaitUnderDontWait", "expected the test to end", waiting(nanos -> nanos == 0 ? -1 : nanos)),

    WAITS_THREE_TIMES_TOO_LONG("s5_aTimedPollEndsOnTime", "too long", waiting(nanos -> nanos < 0 ? -1 : 3 * nanos)),

    WAITS_AT_LEAST_A_TICK(
            "s5_aTimedPollEndsOnTime", "too long", waiting(nanos -> nanos <= 0 ? nanos : Math.max(nanos, 60_000_000))),

    WAITS_A_LITTLE_FOR_ZERO(
            "s5_aTimeOutOfZeroDoesNotWait", "too long", waiting(nanos -> nanos == 0 ? 6_000_000 : nanos)),

    SPINS_INSIDE_THE_POLL("s5_aPollThatWaitsUsesNoCpu", "too long", real -> new WrappedPoller(real) {
        // It spins by its own CPU time, so that a busy machine cannot hide the fault.
        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            ThreadMXBean threads = ManagementFactory.getThreadMXBean();
            long start = threads.getCurrentThreadCpuTime();
            do {
                super.poll(0, fired);
            } while (threads.getCurrentThreadCpuTime() - start < timeoutNanos);
        }
    }),

    LOSES_A_WAKE_UP_BEFORE_THE_POLL(
            "s3_aWakeUpBeforeThePollEndsIt", "a wake-up must end", real -> new WrappedPoller(real) {
                private volatile boolean polling;

                @Override
                public void wakeup() {
                    if (polling) {
                        super.wakeup();
                    }
                }

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    polling = true;
                    super.poll(timeoutNanos, fired);
                    polling = false;
                }
            }),

    AN_UPDATE_TAKES_THE_WAKE_UP("s3_aWakeUpOutlastsOtherCalls", "only a poll may", real -> new WrappedPoller(real) {
        @Override
        public void update(int fd, int oldMask, int newMask) throws IOException {
            super.update(fd, oldMask, newMask);
            pollReal(0);
        }
    }),

    A_WAKE_UP_HIDES_EVENTS("s3_aWakeUpHidesNoReadyFd", "must report what is ready", real -> new WrappedPoller(real) {
        private final AtomicBoolean woken = new AtomicBoolean();

        @Override
        public void wakeup() {
            woken.set(true);
            super.wakeup();
        }

        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            super.poll(timeoutNanos, woken.getAndSet(false) ? (fd, mask) -> {} : fired);
        }
    }),

    ENDS_WITH_ITS_FIRST_THREAD(
            "s4_aPollerOutlivesEachThreadThatUsedIt", "must report a ready fd", real -> new WrappedPoller(real) {
                private Thread first;

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    first = first == null ? Thread.currentThread() : first;
                    super.poll(timeoutNanos, first.isAlive() ? fired : (fd, mask) -> {});
                }
            }),

    NEVER_CLEARS_A_WAKE_UP("x1_everyTaskWakesThePoll", "the loop must sleep", real -> new WrappedPoller(real) {
        private volatile boolean woken;

        @Override
        public void wakeup() {
            woken = true;
            super.wakeup();
        }

        @Override
        public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
            super.poll(woken ? 0 : timeoutNanos, fired);
        }
    }),

    LOSES_WAKE_UPS("x1_everyTaskWakesThePoll", "a task must wake the poll", real -> new WrappedPoller(real) {
        @Override
        public void wakeup() {}
    }),

    WRITE_LEAVES_THE_POSITION("i2_writeTakesEveryKindOfBuffer", "position must move", real -> new WrappedPoller(real) {
        @Override
        Object afterIo(String method, Object[] arguments, Object result) {
            if (method.equals("write") && arguments[1] instanceof ByteBuffer from) {
                from.position(from.position() - (int) result);
            }
            return result;
        }
    }),

    AWAIT_RETURNS_WHAT_WAS_ASKED_FOR(
            "i5_awaitReturnsTheReadyDirectionsAmongThoseAskedFor", "only writable", real -> new WrappedPoller(real) {
                @Override
                Object afterIo(String method, Object[] arguments, Object result) {
                    return method.equals("await") && !result.equals(NONE) ? arguments[1] : result;
                }
            }),

    TAKES_WRITTEN_FOR_ACKNOWLEDGED("i9_theCountIsAlwaysKnownOrNever", "then positive", real -> new WrappedPoller(real) {
        @Override
        Object afterIo(String method, Object[] arguments, Object result) {
            return method.equals("unacknowledged") ? (Object) 0 : result;
        }
    }),

    CONNECT_DROPS_ITS_OPTIONS(
            "i8_aLingerOfZeroResetsAndANegativeOneDoesNot",
            "must reset it",
            changing("connect", 3, call -> call[2] = Map.of())),

    CONNECT_DROPS_ITS_LOCAL_ADDRESS(
            "i4_connectBindsToTheLocalAddressItIsGiven",
            "in use must fail",
            changing("connect", 3, call -> call[1] = null)),

    LISTEN_CUTS_ITS_BACKLOG(
            "i16_aLargeBacklogHoldsThatManyConnections",
            "to become ready",
            changing("listen", 3, call -> call[1] = 50)),

    BIND_DATAGRAM_DROPS_ITS_OPTIONS(
            "i12_aDatagramSocketHasTheOptionsThatItWasGiven",
            "must hold",
            changing("bindDatagram", 2, call -> call[1] = Map.of())),

    NO_DELAY_IS_NOT_SET("i12_aConnectionHasTheOptionsThatItWasGiven", "must hold", changing("setOption", 3, call -> {
        call[2] = call[1] == TCP_NODELAY ? false : call[2];
    })),

    /** It shows without {@code getOption} too, which a backend may lack. */
    NO_DELAY_HAS_NO_EFFECT("i8_withNoDelayASecondSmallWriteLeavesAtOnce", "too long", NO_DELAY_IS_NOT_SET.wrap),

    CUTS_A_SIZE_TO_16_BITS("i12_aConnectionHasTheOptionsThatItWasGiven", "must hold", changing("setOption", 3, call -> {
        call[2] = call[2] instanceof Integer size && size > 0 ? (Object) (size & 0xffff) : call[2];
    })),

    AWAITS_TOO_LONG("i5_awaitGivesUpOnTime", "too long", changing("await", 3, call -> call[2] = 3 * (long) call[2])),

    GATHERS_FROM_THE_FIRST_BUFFER(
            "i13_onlyTheBuffersInTheRangeAreWritten",
            "only those in the range",
            changing("write", 4, call -> call[2] = 0)),

    SENDS_A_FILE_FROM_ITS_START(
            "i14_sendFileSendsTheHeadAndThenTheRange", "the bytes read", changing("sendFile", 5, call -> call[3] = 0L)),

    MISPLACES_LARGE_WRITES(
            "i2_everyKindOfBufferWorksAtEverySize", "the first that differs", real -> new WrappedPoller(real) {
                @Override
                Object callIo(Method method, Object[] arguments) throws Throwable {
                    if (method.getName().equals("write")
                            && arguments[1] instanceof ByteBuffer from
                            && from.remaining() > 65_536) {
                        ByteBuffer fromItsStart = from.slice(0, from.remaining());
                        int count = (int) super.callIo(method, new Object[] {arguments[0], fromItsStart});
                        from.position(from.position() + count);
                        return count;
                    }
                    return super.callIo(method, arguments);
                }
            }),

    LOSES_EMPTY_DATAGRAMS("u3_anEmptyDatagramIsADatagram", "length of one datagram", real -> new WrappedPoller(real) {
        @Override
        Object afterIo(String method, Object[] arguments, Object result) {
            return method.equals("receive") && result.equals(0) ? (Object) AeIo.NO_DATAGRAM : result;
        }
    }),

    STAGES_THE_WRITES_OF_ALL_LOOPS_IN_ONE_BUFFER(
            "s4_loopsOnSeveralThreadsReadAndWriteTheirOwnBytes", "the first that differs", Sharing.staging("write")),

    STAGES_THE_DATAGRAMS_OF_ALL_LOOPS_IN_ONE_BUFFER(
            "s4_soDoTheirDatagrams", "the first that differs", Sharing.staging("send")),

    KEEPS_THE_ADDRESSES_OF_ALL_LOOPS_IN_ONE_PLACE(
            "s4_loopsOnSeveralThreadsGetTheirOwnAnswers", "its own address", Sharing.answering("localAddress")),

    KEEPS_THE_EVENTS_OF_ALL_POLLERS_IN_ONE_ARRAY(
            "s4_aPollInTheMiddleOfAnotherChangesNoneOfItsReports", "its own ready fds", Sharing::reporting),

    COUNTS_ONLY_WHAT_IS_UNSENT("i9_whatIsInFlightCounts", "not yet acknowledged", real -> new WrappedPoller(real) {
        // On loopback, a few bytes are always sent at once.
        @Override
        Object afterIo(String method, Object[] arguments, Object result) {
            return method.equals("unacknowledged") && (int) result < 100 ? (Object) 0 : result;
        }
    }),

    SHUTDOWN_OVERTAKES_ITS_QUEUE(
            "i2_shutdownOutputOvertakesNoByte", "before the end", QueueingPoller.overtakenBy("shutdownOutput")),

    CLOSE_OVERTAKES_ITS_QUEUE("i2_norDoesClose", "before the end", QueueingPoller.overtakenBy("close")),

    A_FILE_OVERTAKES_ITS_QUEUE("i2_norDoesAFile", "the first that differs", QueueingPoller.overtakenBy("sendFile")),

    LOSES_UPDATES_PAST_4096(
            "s1_noUpdateIsLostAmongThousandsBetweenTwoPolls",
            "every update must hold",
            real -> new WrappedPoller(real) {
                private int updates;

                @Override
                public void update(int fd, int oldMask, int newMask) throws IOException {
                    if (++updates <= 4096) {
                        super.update(fd, oldMask, newMask);
                    }
                }

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    updates = 0;
                    super.poll(timeoutNanos, fired);
                }
            }),

    RUNS_OUT_OF_POLLS(
            "s1_aReadyFdIsReportedByEachOfThousandsOfPolls", "every poll must report", real -> new WrappedPoller(real) {
                private int polls;

                @Override
                public void poll(long timeoutNanos, AeFiredEvents fired) throws IOException {
                    super.poll(timeoutNanos, ++polls > 4096 ? (fd, mask) -> {} : fired);
                }
            });

    final String test;
    final String symptom;
    final Function<AePoller, WrappedPoller> wrap;

    Breakage(String test, String symptom, Function<AePoller, WrappedPoller> wrap) {
        this.test = test;
        this.symptom = symptom;
        this.wrap = wrap;
    }

    /** Whether it shows only when the suite has lost patience. */
    boolean hangs() {
        return symptom.equals("too long")
                || EnumSet.of(
                                LOSES_WAKE_UPS,
                                TAKES_ZERO_FOR_NO_LIMIT,
                                LOSES_A_WAKE_UP_BEFORE_THE_POLL,
                                AN_UPDATE_TAKES_THE_WAKE_UP,
                                COUNTS_ONLY_WHAT_IS_UNSENT,
                                LISTEN_CUTS_ITS_BACKLOG)
                        .contains(this);
    }

    /** Whether it shows only by something that Linux does and other systems may not. */
    boolean needsLinux() {
        return this == NO_DELAY_HAS_NO_EFFECT
                || this == SPINS_INSIDE_THE_POLL
                || this == LISTEN_CUTS_ITS_BACKLOG
                || this == COUNTS_ONLY_WHAT_IS_UNSENT
                || this == A_FILE_OVERTAKES_ITS_QUEUE
                || this == SENDS_A_FILE_FROM_ITS_START;
    }
}
