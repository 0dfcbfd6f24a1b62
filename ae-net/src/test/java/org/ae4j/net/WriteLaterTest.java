package org.ae4j.net;

import static java.time.Duration.ofSeconds;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@SuppressWarnings("FutureReturnValueIgnored") // The connection has each stage too.
class WriteLaterTest extends NetFixture {
    private final List<CompletableFuture<ByteBuffer>> replies = new ArrayList<>();
    private final AeHandler askingLater = (c, in) -> {
        in.get();
        later(c);
    };

    @Test
    void c34_repliesKeepTheirPlacesInWhateverOrderTheyCome(@TempDir Path directory) throws IOException {
        Pair pair = pair(ECHO);
        AeConnection c = pair.connection();
        Path file = Files.write(directory.resolve("f"), noise(9000));
        Random dice = new Random(1);
        ByteArrayOutputStream expected = new ByteArrayOutputStream();
        List<Runnable> completions = new ArrayList<>();
        List<CompletableFuture<Boolean>> sentInTime = new ArrayList<>();
        for (int i = 0; i < 200; i++) {
            int kind = dice.nextInt(6);
            byte[] bytes = noise(kind == 0 ? 9000 : dice.nextInt(1 << dice.nextInt(17)));
            expected.writeBytes(bytes);
            switch (kind) {
                case 0 -> c.writeFile(file);
                case 1 -> c.write(ByteBuffer.wrap(bytes));
                case 2 -> c.writeShared(ByteBuffer.wrap(bytes));
                default -> {
                    CompletableFuture<ByteBuffer> reply = later(c);
                    completions.add(() -> reply.complete(ByteBuffer.wrap(bytes)));
                }
            }
            long before = expected.size();
            sentInTime.add(c.whenSent().thenApply(none -> spy.bytesWritten() >= before));
        }
        c.close();
        Collections.shuffle(completions, dice);
        for (Runnable completion : completions) {
            completion.run();
            passes(dice.nextInt(2));
        }
        assertArrayEquals(expected.toByteArray(), pair.peer().receiveToEnd());
        assertNull(causeOf(pair));
        assertTrue(sentInTime.stream().allMatch(CompletableFuture::join));
    }

    @Test
    void c34_aStageMayCompleteOnAnotherThreadWithABufferThatOthersHave() throws IOException {
        assumeReal("Only one thread may use the simulator");
        ByteBuffer constant = text("ok");
        Pair pair = pair((c, in) -> {
            in.get();
            c.writeLater(CompletableFuture.supplyAsync(() -> constant));
        });
        pair.peer().send("123");
        pair.peer().expect("okokok");
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void c34_aDefaultCloseWaitsAndNoTimeOutBlamesThePeer(boolean shutdown) throws IOException {
        AeServer server = serve(NARROW.withIdleTimeout(ofSeconds(1)), askingLater);
        Pair pair = join(server);
        pair.peer().send("?");
        until(() -> !replies.isEmpty());
        if (shutdown) {
            var unused = server.shutdown(LONG);
        } else {
            pair.peer().end();
        }
        elapse(CLOSE_TIMEOUT.multipliedBy(3));
        assertSleeps();
        replies.get(0).complete(text("at last"));
        pair.peer().expectLast("at last");
        assertNull(causeOf(pair));
    }

    @Test
    void c34_aCloseWaitsWithoutSpinningOrTimingOut() throws IOException {
        Pair pair = pair(ECHO);
        CompletableFuture<ByteBuffer> reply = later(pair.connection());
        pair.connection().close();
        elapse(CLOSE_TIMEOUT.multipliedBy(3));
        assertSleeps();
        reply.complete(text("late"));
        pair.peer().expectLast("late");
        assertNull(causeOf(pair));
    }

    @Test
    void c34_theIdleTimeOutRunsAgainAfterTheReply() throws IOException {
        Pair pair = pair(NARROW.withIdleTimeout(LONG), ECHO);
        later(pair.connection()).complete(text(""));
        elapse(LONG.multipliedBy(3));
        assertInstanceOf(SocketTimeoutException.class, causeOf(pair));
    }

    @Test
    void c34_aClientCannotFloodThePool() throws IOException {
        Pair pair = pair(askingLater);
        pair.peer().send(new byte[1000]);
        until(() -> !pair.connection().isWritable());
        assertSleeps();
        assertEquals(65, replies.size());
        for (int done = 0; done < 1000; done++) {
            int index = done;
            until(() -> replies.size() > index);
            assertTrue(replies.size() <= done + 65);
            replies.get(done).complete(text("."));
        }
        pair.peer().expect(".".repeat(1000));
    }

    @Test
    void c34_aStageThatFailsGivesItsCauseAndCancelsTheOthers() throws IOException {
        Pair pair = pair(ECHO);
        RuntimeException failure = new IllegalStateException();
        CompletableFuture<ByteBuffer> other = later(pair.connection());
        pair.connection()
                .writeLater(CompletableFuture.<ByteBuffer>failedFuture(failure).thenApply(same -> same));
        assertSame(failure, causeOf(pair));
        pair.peer().expectReset();
        assertTrue(other.isCancelled());
    }

    @Test
    void c34_aNullStageThrowsAndANullResultIsACause() throws IOException {
        Pair pair = pair(ECHO);
        assertMentions(
                "stage",
                assertThrows(NullPointerException.class, () -> pair.connection().writeLater(null)));
        pair.peer().expectEcho();
        later(pair.connection()).complete(null);
        assertMentions("completed with null", causeOf(pair));
        pair.peer().expectReset();
    }

    @ParameterizedTest
    @ValueSource(strings = {"reset", "abort", "grace", "loop"})
    void c34_aConnectionThatFailsCancelsTheStageAndFailsWhenSent(String ending) throws IOException {
        AeServer server = serve(NARROW, ECHO);
        Pair pair = join(server);
        CompletableFuture<ByteBuffer> reply = later(pair.connection());
        CompletableFuture<Void> sent = pair.connection().whenSent();
        switch (ending) {
            case "reset" -> pair.peer().reset();
            case "abort" -> pair.connection().abort();
            case "grace" -> await(server.shutdown(ofSeconds(0)));
            default -> loop.close();
        }
        assertEquals(ending.equals("abort"), causeOf(pair) == null);
        assertTrue(reply.isCancelled());
        assertTrue(sent.isCompletedExceptionally());
        assertTrue(later(pair.connection()).isCancelled());
    }

    @Test
    void c34_whatWaitsBehindAReplyCountsTowardsTheLimits() throws IOException {
        Pair pair = pair(NARROW.withMaxOutput(MIB), ECHO);
        later(pair.connection());
        later(pair.connection()).complete(ByteBuffer.allocate(MIB));
        passes(3);
        assertEquals(MIB, pair.connection().unsentBytes());
        assertFalse(pair.connection().isWritable());
        pair.connection().write(text("!"));
        assertCutOff(pair, "unsent output");
    }

    private CompletableFuture<ByteBuffer> later(AeConnection c) {
        CompletableFuture<ByteBuffer> reply = new CompletableFuture<>();
        replies.add(reply);
        c.writeLater(reply);
        return reply;
    }
}
