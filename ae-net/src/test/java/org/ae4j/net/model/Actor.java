package org.ae4j.net.model;

import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;
import org.ae4j.net.model.Agenda.Step;
import org.ae4j.net.model.LateReplies.Reply;
import org.ae4j.net.model.Rule.HandlerCall;
import org.ae4j.net.model.Style.Ending;

/** A random handler. It records in its conversation what it does and is told, and leaves the judging to the rules. */
class Actor implements AeHandler {
    final Style style;

    private final Conversation talk;
    private final World world;
    private final Dice dice;
    private final List<byte[]> lent = new ArrayList<>();
    private int operationsLeft;
    private long toStream;
    private int futuresOwed;
    private int tasksOwed;
    private boolean wantsToThrow;

    Actor(Conversation talk, Style style, Dice dice) {
        this.talk = talk;
        this.style = style;
        this.dice = dice;
        world = talk.world;
        operationsLeft = dice.between(2, 16);
    }

    @Override
    public void onOpen(AeConnection c) throws IOException {
        talk.connection = c;
        enter(HandlerCall.OPEN);
        if (world.startsInTheClear()) {
            write(talk.peer.greeting);
            talk.note("starts TLS");
            call(() -> c.startTls(world.security.tls()));
        }
        act();
        leave();
    }

    @Override
    public void onData(AeConnection c, ByteBuffer in) throws IOException {
        talk.tell(rule -> rule.offered(in));
        talk.offered = Math.max(talk.offered, talk.taken + in.remaining());
        enter(HandlerCall.DATA);
        boolean holdsBack = style.obeysWritable() && !c.isWritable() && !talk.outputShut;
        int bite = holdsBack ? 0 : style.bite(in.remaining(), dice);
        talk.note("takes %d of %d", bite, in.remaining());
        talk.check(talk.input.matches(talk.taken, in.slice(in.position(), bite)), "C1", "it took the wrong bytes");
        in.position(in.position() + bite);
        talk.taken += bite;
        write(bite * style.reply());
        maybeAct();
        talk.tell(rule -> rule.took(bite, in.remaining()));
        leave();
    }

    @Override
    public void onDrain(AeConnection c) throws IOException {
        enter(HandlerCall.DRAIN);
        stream(0);
        maybeAct();
        leave();
    }

    @Override
    public void onHangUp(AeConnection c) throws IOException {
        enter(HandlerCall.HANG_UP);
        maybeAct();
        leave();
    }

    @Override
    public void onEnd(AeConnection c, ByteBuffer unread) throws IOException {
        boolean isTheRest = unread.remaining() == talk.offered - talk.taken && talk.input.matches(talk.taken, unread);
        talk.check(
                isTheRest || talk.isProxy(),
                "C35",
                "onEnd was lent %d bytes that onData had not left",
                unread.remaining());
        onEnd(c);
    }

    @Override
    public void onEnd(AeConnection c) throws IOException {
        enter(HandlerCall.END);
        talk.sawEnd = true;
        finish(() -> AeHandler.super.onEnd(c));
    }

    @Override
    public void onShutdown(AeConnection c) throws IOException {
        enter(HandlerCall.SHUTDOWN);
        finish(() -> AeHandler.super.onShutdown(c));
    }

    @Override
    public void onIdle(AeConnection c) throws IOException {
        world.journal.noteQuietly(talk, "is called with IDLE");
        talk.tell(rule -> rule.called(HandlerCall.IDLE));
        if (style.ending() != Ending.STAYS_OPEN) {
            talk.idledOut = true;
            AeHandler.super.onIdle(c);
        } else {
            maybeAct();
            leave();
        }
    }

    @Override
    public void onClose(AeConnection c, Throwable cause) {
        talk.cause = cause;
        talk.note("its cause is %s", cause);
        enter(HandlerCall.CLOSE);
        talk.closed = true;
        maybeAct();
    }

    /** Whether nothing more is on its way. A peer that never reads may keep a connection waiting for ever. */
    boolean hasSettled() {
        Peer peer = talk.peer;
        if (talk.closesByDefault() || !talk.replies.isEmpty()) {
            return false;
        }
        if (!peer.left && (peer.vanished || (peer.habits.neverReads() && talk.written > 0))) {
            return true;
        }
        boolean inputIsIn = !peer.hasMoreToSend() && talk.offered == peer.sent && talk.sawEnd == peer.ended;
        boolean outputIsOut = peer.received == talk.written && !isStreaming();
        // Nothing tells a connection that its peer has gone, once it has seen the end and has nothing to send.
        boolean nothingToNotice = talk.sawEnd && talk.unsent() == 0;
        return talk.isOpen() && (peer.isGone() ? nothingToNotice : (inputIsIn && outputIsOut));
    }

    /** What a default close must wait for, besides unsent output. Null if there is nothing. */
    String owes() {
        if (tasksOwed > 0) {
            return "a task";
        }
        if (!talk.replies.isEmpty()) {
            return "a reply";
        }
        return futuresOwed > 0 ? "a whenSent" : isStreaming() ? "an onDrain" : null;
    }

    /** Performs one of its operations, while it has any left. */
    void act() {
        if (talk.connection != null && !world.isCalm() && !style.operations().isEmpty() && operationsLeft-- > 0) {
            Operation operation = dice.pick(style.operations());
            talk.note("%s", operation);
            operation.perform(this, dice);
        }
    }

    boolean isStreaming() {
        return toStream > 0 && !talk.outputShut;
    }

    int large() {
        return dice.between(talk.settings.large() / 4, talk.settings.large());
    }

    int anySize() {
        return dice.oneIn(2) ? large() : dice.size(large());
    }

    void writeShared(int most, boolean direct) {
        int count = Math.min(most, Content.LONGEST_PIECE);
        writeShared(direct ? talk.output.directPiece(talk.written, count) : talk.output.piece(talk.written, count));
    }

    /** The peer gets zeros if the buffer is read once any later {@code whenSent} is done. */
    void writeSharedAndReuse(int most) {
        byte[] bytes = talk.output.copy(talk.written, Math.min(most, Content.LONGEST_PIECE));
        writeShared(ByteBuffer.wrap(bytes));
        lent.add(bytes);
        if (dice.oneIn(2)) {
            whenSent();
        }
    }

    void writeFile(int most) {
        writeFile(Content.FILE, talk.output.position(talk.written), Math.min(most, Content.LONGEST_PIECE));
    }

    void writeFileAndChange(int most, FileChange change) {
        int count = Math.min(most, Content.LONGEST_PIECE);
        Path file = world.scratch.newPath();
        call(() -> Files.write(file, talk.output.copy(talk.written, count)));
        writeFile(file, 0, count);
        talk.note("the file's change is %s", change);
        if (change == FileChange.OVERWRITE) {
            afterSending(sent -> change.make(file));
        } else {
            change.make(file);
        }
    }

    /** A task that comes once a default close is waiting may be too late. */
    void writeFromATask(int count) {
        inATask(!talk.closesByDefault(), () -> write(count));
    }

    void writeLater(int most) {
        int count = Math.min(most, Content.LONGEST_PIECE);
        ByteBuffer bytes = talk.output.piece(talk.written, count);
        promise(count, stage -> stage.complete(bytes), null);
    }

    void failLater(boolean withNull) {
        if (withNull) {
            promise(1, stage -> stage.complete(null), NullPointerException.class);
        } else {
            promise(1, stage -> stage.completeExceptionally(new EOFException("planted")), EOFException.class);
        }
    }

    /** Calls {@code writeLater}, and has the stage completed before the call, soon after it, or much later. */
    @SuppressWarnings("FutureReturnValueIgnored") // The check reports to the journal.
    private void promise(
            int count, Consumer<CompletableFuture<ByteBuffer>> complete, Class<? extends Exception> cause) {
        if (talk.outputShut) {
            return;
        }
        CompletableFuture<ByteBuffer> stage = new CompletableFuture<>();
        stage.whenComplete((bytes, failure) ->
                talk.check(!stage.isCancelled() || !talk.isOpen(), "C34", "an open connection cancelled a stage"));
        Runnable writeLater = () -> output(count, () -> talk.connection.writeLater(stage));
        if (!talk.isOpen()) {
            writeLater.run();
            talk.check(stage.isCancelled(), "C34", "a stage that came too late was not cancelled");
            return;
        }
        Reply reply = talk.replies.add(talk.written, count, stage);
        talk.note("promises reply %d", reply.number());
        if (dice.oneIn(6)) {
            complete.accept(stage);
            handOver(reply, cause, writeLater);
            return;
        }
        writeLater.run();
        Place place = dice.pick(Place.values());
        Runnable completion = place == Place.TASK_FROM_ANOTHER_THREAD && dice.oneIn(4)
                ? () -> Place.onAnotherThread(() -> complete.accept(stage))
                : () -> complete.accept(stage);
        Place where = place == Place.TASK_FROM_ANOTHER_THREAD ? Place.BETWEEN_PASSES : place;
        long delay = dice.oneIn(4) ? dice.millis(0, 3000) : dice.millis(0, 100);
        world.programAgenda.at(
                world.now() + delay,
                () -> where.run(world, () -> {
                    if (!stage.isDone()) {
                        handOver(reply, cause, completion);
                    }
                }));
    }

    /** The step makes the library queue a task that takes the reply, so the two tasks around it see when that happens. */
    private void handOver(Reply reply, Class<? extends Exception> cause, Runnable step) {
        talk.note("reply %d is ready, with the failure %s", reply.number(), cause);
        talk.replyFailed |= cause != null;
        world.repliesUnderWay++;
        queue(() -> {
            if (cause != null && talk.isOpen()) {
                talk.fatalReply = cause;
                talk.breakOff();
            }
        });
        step.run();
        queue(() -> {
            world.repliesUnderWay--;
            if (cause == null && !talk.closed) {
                talk.note("the loop takes reply %d", reply.number());
                talk.replies.remove(reply);
                talk.tell(rule -> rule.wrote(reply.count()));
            }
        });
    }

    private void queue(Runnable task) {
        try {
            world.loop.execute(task);
        } catch (RejectedExecutionException e) {
            talk.note("the loop takes no more tasks");
        }
    }

    /** Writes each chunk from a task, which is queued when the chunk before has been sent. */
    void pace(int chunks, int size) {
        write(size);
        if (chunks > 1 && !talk.outputShut) {
            afterSending(sent -> {
                if (sent) {
                    inATask(true, () -> pace(chunks - 1, size));
                }
            });
        }
    }

    void write(int count) {
        for (int left = count; left > 0 && !talk.outputShut; left -= Content.LONGEST_PIECE) {
            ByteBuffer piece = talk.output.piece(talk.written, Math.min(left, Content.LONGEST_PIECE));
            output(piece.remaining(), () -> talk.connection.write(piece));
        }
    }

    /** Writes for as long as the connection is writable, and goes on after each drain. */
    void stream(int more) {
        toStream += talk.isOpen() ? more : 0;
        while (toStream > 0 && talk.connection.isWritable()) {
            int count = (int) Math.min(toStream, dice.between(1, 32 << 10));
            toStream -= count;
            write(count);
        }
    }

    void whenSent() {
        afterSending(sent -> maybeAct());
    }

    void pause() {
        talk.paused = true;
        call(talk.connection::pauseReading);
    }

    void pauseFor(long nanos) {
        pause();
        Place place = dice.pick(Place.values());
        world.programAgenda.at(world.now() + nanos, () -> place.run(world, this::resume));
    }

    void resume() {
        call(talk.connection::resumeReading);
        if (talk.paused) {
            talk.paused = false;
            talk.note("resumes");
            talk.tell(Rule::resumed);
        }
    }

    void shutdownOutput() {
        talk.outputShut = true;
        call(talk.connection::shutdownOutput);
    }

    void close() {
        talk.note("calls close");
        talk.closeCalledAt = Math.min(talk.closeCalledAt, world.now());
        call(talk.connection::close);
    }

    void abort() {
        talk.aborted |= !talk.closed;
        talk.breakOff();
        call(talk.connection::abort);
    }

    /** Makes the callback that is running throw, or else the next one. */
    void throwFromCallback() {
        wantsToThrow = true;
    }

    /** A late loop ends its tasks' turn early, which could part the three of {@link #handOver}. */
    void holdTheLoop(long nanos) {
        if (world.repliesUnderWay == 0) {
            world.holdTheLoop(nanos);
        }
    }

    void actOnAnother() {
        dice.pick(world.conversations).actor.act();
    }

    private void writeShared(ByteBuffer piece) {
        if (!talk.outputShut) {
            int count = piece.remaining();
            talk.backlog.shared(talk.written, count);
            output(count, () -> talk.connection.writeShared(piece));
            talk.check(piece.remaining() == count, "C26", "writeShared moved the position");
        }
    }

    private void writeFile(Path file, int position, int count) {
        if (!talk.outputShut) {
            talk.backlog.file(talk.written, count);
            output(count, () -> talk.connection.writeFile(file, position, count));
        }
    }

    /** Calls {@code whenSent}, and later tells the continuation whether it succeeded. */
    @SuppressWarnings("FutureReturnValueIgnored") // The rules watch the future.
    private void afterSending(Consumer<Boolean> then) {
        int owed = talk.isOpen() ? 1 : 0;
        CompletableFuture<Void> sent = talk.connection.whenSent();
        talk.tell(rule -> rule.promised(sent));
        futuresOwed += owed;
        List<byte[]> reusable = List.copyOf(lent);
        sent.whenComplete((done, failure) -> {
            reusable.forEach(bytes -> Arrays.fill(bytes, (byte) 0));
            try {
                then.accept(failure == null);
            } catch (RuntimeException e) {
                world.unexpected(e);
            }
            futuresOwed -= owed;
        });
    }

    private void inATask(boolean inTime, Runnable code) {
        int owed = (inTime && talk.isOpen()) ? 1 : 0;
        tasksOwed += owed;
        (dice.oneIn(8) ? Place.TASK_FROM_ANOTHER_THREAD : Place.TASK).run(world, () -> {
            code.run();
            tasksOwed -= owed;
        });
    }

    /** Any way of writing the next bytes of the output goes through here. */
    private void output(int count, Step write) {
        boolean open = talk.isOpen();
        talk.note(open ? "writes %d" : "writes %d in vain", count);
        talk.wroteInVain |= !open;
        talk.written += open ? count : 0;
        call(write);
        if (open) {
            talk.tell(rule -> rule.wrote(count));
        } else {
            talk.tell(Rule::wroteInVain);
        }
    }

    void call(Step method) {
        world.callsUnderWay++;
        try {
            method.take();
        } catch (IOException | RuntimeException e) {
            world.unexpected(e);
        } finally {
            world.callsUnderWay--;
        }
    }

    void maybeAct() {
        while (dice.oneIn(3)) {
            act();
        }
    }

    private void finish(Step byDefault) throws IOException {
        maybeAct();
        switch (style.ending()) {
            case BY_DEFAULT -> closeByDefault(byDefault);
            case CLOSES -> close();
            case STAYS_OPEN -> {}
        }
        leave();
    }

    void closeByDefault(Step byDefault) {
        talk.note("leaves it to the default");
        talk.defaultCloseAt = Math.min(talk.defaultCloseAt, world.now());
        call(byDefault);
    }

    void enter(HandlerCall callback) {
        talk.note("is called with %s", callback);
        talk.tell(rule -> rule.called(callback));
    }

    void leave() throws IOException {
        if (wantsToThrow) {
            wantsToThrow = false;
            IOException planted = new IOException("planted");
            talk.note("throws");
            talk.thrown = talk.thrown == null ? planted : talk.thrown;
            talk.breakOff();
            throw planted;
        }
    }
}
