package org.ae4j.netty;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelPromise;
import io.netty.channel.DefaultChannelPromise;
import io.netty.channel.EventLoop;
import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.AbstractScheduledEventExecutor;
import io.netty.util.concurrent.BlockingOperationException;
import io.netty.util.concurrent.DefaultPromise;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.ImmediateEventExecutor;
import io.netty.util.concurrent.Promise;
import io.netty.util.concurrent.ScheduledFuture;
import io.netty.util.concurrent.Ticker;
import java.lang.ref.WeakReference;
import java.util.ArrayDeque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.TimeUnit;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.jspecify.annotations.Nullable;

/** An ae4j loop as Netty's. Netty keeps the queue of scheduled tasks, and one timer of the loop stands for the first. */
@SuppressWarnings("FutureReturnValueIgnored") // Netty's futures return themselves, for chaining.
final class Loop extends AbstractScheduledEventExecutor implements EventLoop {
    private static final long NEVER = Long.MAX_VALUE;
    /** An attachment will not do, since only a running loop's own thread may ask for one. The loop keeps the value alive. */
    private static final Map<AeEventLoop, WeakReference<Loop>> ALL = new WeakHashMap<>();

    private final AeEventLoop loop;
    private final Ticker ticker;
    private final @Nullable Simulated simulated;
    /** Those that have no connection, which ae-net would close with the loop. */
    private final Set<Channel> unconnected = new LinkedHashSet<>();

    private final Promise<Boolean> terminated = new DefaultPromise<>(ImmediateEventExecutor.INSTANCE) {
        @Override
        protected void checkDeadLock() {
            refuseToBlock();
        }
    };
    private volatile @Nullable Thread thread;
    private volatile boolean shuttingDown;
    private @Nullable AeServerSocketChannel standInParent;
    private long timer = -1;
    private long alarm = NEVER;

    private Loop(AeEventLoop loop) {
        this.loop = loop;
        this.ticker = new Clock(loop, loop.nanoTime());
        this.simulated = loop.getApiName().equals("sim") ? new Simulated(loop) : null;
    }

    static Loop of(AeEventLoop loop) {
        synchronized (ALL) {
            WeakReference<Loop> known = ALL.get(loop);
            Loop result = known == null ? null : known.get();
            if (result == null) {
                result = new Loop(loop);
                ALL.put(loop, new WeakReference<>(result));
                result.start();
            }
            return result;
        }
    }

    private void start() {
        try {
            if (inEventLoop()) {
                attach();
            } else {
                loop.execute(this::attach);
            }
        } catch (RejectedExecutionException | IllegalStateException closed) {
            terminated.trySuccess(true);
        }
    }

    private void attach() {
        thread = Thread.currentThread();
        // Finalizers run last of all when a loop closes.
        timer = loop.createTimeEvent(NEVER, NANOSECONDS, (l, id, data) -> runDueTasks(), null, (l, data) -> {
            cancelScheduledTasks();
            terminated.trySuccess(true);
        });
        loop.onClose(() -> {
            shuttingDown = true;
            List.copyOf(unconnected).forEach(each -> each.unsafe().close(each.newPromise()));
        });
        if (simulated != null) {
            simulated.attach();
        }
        setAlarm();
    }

    AeEventLoop ae() {
        return loop;
    }

    /** Null on a real backend. */
    @Nullable
    Simulated simulated() {
        return simulated;
    }

    AeServerSocketChannel standInParent() {
        if (standInParent == null) {
            standInParent = new AeServerSocketChannel();
            register(standInParent);
        }
        return standInParent;
    }

    void closeWithLoop(Channel channel, boolean wanted) {
        var unused = wanted ? unconnected.add(channel) : unconnected.remove(channel);
    }

    /** Netty's own exception for this names no cause. */
    void refuseToBlock() {
        if (inEventLoop()) {
            throw new BlockingOperationException(
                    simulated == null
                            ? "a blocking wait on the loop's own thread would never end: add a listener instead"
                            : "a blocking wait would hang the simulation, whose loops all run on this thread: in a host's"
                                    + " set-up or a test, add a listener instead of calling sync or await, and start a"
                                    + " library that blocks on another thread");
        }
    }

    ChannelPromise newPromise(Channel channel) {
        return new DefaultChannelPromise(channel, this) {
            @Override
            protected void checkDeadLock() {
                refuseToBlock();
            }
        };
    }

    @Override
    public boolean inEventLoop() {
        return loop.inEventLoop() || (simulated != null && simulated.isBetweenPasses());
    }

    @Override
    public boolean inEventLoop(Thread other) {
        return other == Thread.currentThread() ? inEventLoop() : other == thread;
    }

    @Override
    public void execute(Runnable task) {
        requireNonNull(task, "task");
        Runnable guarded = () -> {
            safeExecute(simulated == null ? task : simulated.watch(task));
            // A task that another thread schedules arrives in this way.
            setAlarm();
        };
        try {
            loop.execute(guarded);
        } catch (RejectedExecutionException e) {
            // A channel ends in a series of tasks, which must still run while the loop closes.
            if (!loop.inEventLoop()) {
                throw e;
            }
            try {
                loop.onClose(guarded);
            } catch (IllegalStateException closed) {
                throw e;
            }
        }
    }

    @Override
    public Future<?> submit(Runnable task) {
        return submit(Executors.callable(task));
    }

    @Override
    public <T> Future<T> submit(Runnable task, T result) {
        return submit(Executors.callable(task, result));
    }

    @Override
    public <T> Future<T> submit(Callable<T> task) {
        requireNonNull(task, "task");
        Promise<T> result = new DefaultPromise<>(this) {
            @Override
            protected void checkDeadLock() {
                refuseToBlock();
            }
        };
        execute(() -> {
            try {
                if (result.setUncancellable()) {
                    result.trySuccess(task.call());
                }
            } catch (Throwable e) {
                result.tryFailure(e);
            }
        });
        return added(result);
    }

    @Override
    public ScheduledFuture<?> schedule(Runnable task, long delay, TimeUnit unit) {
        return added(super.schedule(task, delay, unit));
    }

    @Override
    public <V> ScheduledFuture<V> schedule(Callable<V> task, long delay, TimeUnit unit) {
        return added(super.schedule(task, delay, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleAtFixedRate(Runnable task, long delay, long period, TimeUnit unit) {
        return added(super.scheduleAtFixedRate(task, delay, period, unit));
    }

    @Override
    public ScheduledFuture<?> scheduleWithFixedDelay(Runnable task, long delay, long gap, TimeUnit unit) {
        return added(super.scheduleWithFixedDelay(task, delay, gap, unit));
    }

    private <F extends Future<?>> F added(F future) {
        if (simulated != null) {
            future.addListener(done -> simulated.onCaught(done.cause()));
        }
        if (inEventLoop()) {
            setAlarm();
        }
        return future;
    }

    /** An alarm that has become too early is left alone. It rings for nothing, which is cheaper than moving it each time. */
    private void setAlarm() {
        long deadline = nextScheduledTaskDeadlineNanos();
        if (deadline >= 0
                && deadline < alarm
                && loop.resetTimeEvent(timer, deadline - ticker.nanoTime(), NANOSECONDS)) {
            alarm = deadline;
        }
    }

    /** The due tasks are taken first, so that one which schedules itself again cannot hold up the loop. */
    private long runDueTasks() {
        alarm = NEVER;
        loop.resetTimeEvent(timer, NEVER, NANOSECONDS);
        Queue<Runnable> due = new ArrayDeque<>();
        fetchFromScheduledTaskQueue(due);
        due.forEach(Runnable::run);
        setAlarm();
        return Ae.NOMORE; // The loop ignores it, since the timer has been reset.
    }

    @Override
    public Ticker ticker() {
        return ticker;
    }

    @Override
    public EventLoopGroup parent() {
        return this;
    }

    @Override
    public EventLoop next() {
        return this;
    }

    @Override
    public ChannelFuture register(Channel channel) {
        return register(new DefaultChannelPromise(channel, this));
    }

    @Override
    public ChannelFuture register(ChannelPromise promise) {
        promise.channel().unsafe().register(this, promise);
        return promise;
    }

    @Override
    @Deprecated
    public ChannelFuture register(Channel channel, ChannelPromise promise) {
        channel.unsafe().register(this, promise);
        return promise;
    }

    @Override
    public Future<?> shutdownGracefully(long quietPeriod, long timeout, TimeUnit unit) {
        shuttingDown = true;
        loop.close();
        return terminated;
    }

    @Override
    @Deprecated
    @SuppressWarnings("InlineMeSuggester") // It is Netty that has deprecated it.
    public void shutdown() {
        shutdownGracefully();
    }

    @Override
    public Future<?> terminationFuture() {
        return terminated;
    }

    @Override
    public boolean isShuttingDown() {
        return shuttingDown || isTerminated();
    }

    @Override
    public boolean isShutdown() {
        return isTerminated();
    }

    @Override
    public boolean isTerminated() {
        return terminated.isDone();
    }

    @Override
    public boolean awaitTermination(long timeout, TimeUnit unit) throws InterruptedException {
        return terminated.await(timeout, unit);
    }

    /** Netty takes a negative deadline for an overflow, so its time starts at zero. */
    private record Clock(AeEventLoop loop, long initialNanoTime) implements Ticker {
        @Override
        public long nanoTime() {
            return loop.nanoTime() - initialNanoTime;
        }

        @Override
        public void sleep(long delay, TimeUnit unit) throws InterruptedException {
            unit.sleep(delay);
        }
    }
}
