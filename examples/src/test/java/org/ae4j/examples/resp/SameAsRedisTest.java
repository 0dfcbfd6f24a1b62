package org.ae4j.examples.resp;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.ae4j.examples.Program;
import org.ae4j.support.Ports;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Redis hears each conversation whole; one of our servers hears it whole, and another in pieces.
 *
 * <p>{@code -Dseeds=N} sets the number of conversations.
 */
class SameAsRedisTest {
    private static final int SEEDS = Integer.getInteger("seeds", 300);

    @AutoClose
    final Running whole = new Running();

    @AutoClose
    final Running cut = new Running();

    @AutoClose
    Program redis;

    private final Random random = new Random(1);
    private int redisPort;

    SameAsRedisTest() throws IOException {}

    @BeforeEach
    void startRedis(@TempDir Path directory) throws Exception {
        redisPort = Ports.free();
        redis = Program.installed(
                directory, "redis-server", "--bind", "127.0.0.1", "--port", "" + redisPort, "--save", "");
        redis.awaitOutput("Ready to accept connections");
        assumeTrue(redis.output().contains("version=7.0."), "the error texts are those of Redis 7.0");
    }

    @Test
    void seededConversations() throws IOException {
        StringBuilder heard = new StringBuilder();
        for (int seed = 0; seed < SEEDS; seed++) {
            heard.append(compare(Conversations.of(seed), "seed " + seed));
        }
        for (String part : List.of(
                "invalid bulk",
                "invalid multibulk",
                "unbalanced",
                "expected '$'",
                "overflow",
                "syntax error",
                "invalid expire",
                "unknown command",
                "wrong number",
                ":" + Conversations.LIFE)) {
            assertTrue(heard.indexOf(part) >= 0, "no conversation led to: " + part);
        }
    }

    @Test
    void edges() throws IOException {
        int line = Parser.MAX_LINE;
        for (String conversation : List.of(
                "x".repeat(line),
                "x".repeat(line + 1),
                "ECHO " + "x".repeat(line - 5) + "\n",
                "*" + "1".repeat(line),
                "*1\r\n$" + "1".repeat(line),
                "PING \0\r\n" + "x".repeat(line - 7),
                "*2147483647\r\n",
                "*2147483648\r\n",
                "*1\r\n$536870913\r\n",
                "*1\r\n$-1\r\n",
                "*1\r\n$04\r\nPING\r\n",
                "*1\r\n\r\n",
                "*1\r?$4\r?PING??",
                "ECHO \"\\a\\b\\q\\xZZ\\x4\"\r\nECHO a\"b c\"\r\nECHO 'a\\nb'\r\nECHO \"a\\",
                "POST / HTTP/1.1\r\nSET posted 1\r\n",
                "hOsT: localhost\r\nSET posted 1\r\n",
                "GET posted\r\nCONFIG\r\nCONFIG GET\r\nCONFIG GET save\r\nINFO nothing\r\nQUIT now\r\nPING\r\n",
                "SET k v EX 9000000000000000\r\nEXPIRE k 9223372036854775\r\nEXPIRE k -9223372036854775\r\nGET k\r\n",
                "DEL" + " k".repeat(300) + "\r\n*301\r\n$3\r\nDEL\r\n" + "$1\r\nk\r\n".repeat(300))) {
            compare(conversation, conversation.substring(0, Math.min(40, conversation.length())));
        }
    }

    private String compare(String conversation, String name) throws IOException {
        String expected = replies(new Wire(redisPort).send(conversation));
        assertEquals(expected, replies(new Wire(whole.port).send(conversation)), name + ", whole");
        Wire wire = new Wire(cut.port);
        for (int at = 0, end; at < conversation.length(); at = end) {
            int most = random.nextBoolean() ? 4 : 1 + conversation.length() / 4;
            end = Math.min(conversation.length(), at + 1 + random.nextInt(most));
            wire.send(conversation.substring(at, end));
            cut.awaitPoll();
        }
        assertEquals(expected, replies(wire), name + ", cut");
        return expected;
    }

    /** On a busy machine a time to live may have begun to count down, so that alone is evened out. */
    private static String replies(Wire wire) throws IOException {
        try (wire) {
            wire.socket.shutdownOutput();
            return wire.readToEnd().replaceAll(":999\\d\\d\r\n", ":" + Conversations.LIFE + "\r\n");
        }
    }
}
