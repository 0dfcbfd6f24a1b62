package org.ae4j.examples.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import org.ae4j.examples.Program;
import org.ae4j.support.Ports;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The code that the simulator tests, as three real processes. */
@Timeout(120)
class LogProcessesTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final List<Integer> ports = new ArrayList<>();
    private final List<Program> started = new ArrayList<>();
    private int leader;

    @AfterEach
    void stop() {
        started.forEach(Program::close);
    }

    @Test
    void theLogOutlivesItsLeaderAndThenAllItsMembers(@TempDir Path directory) throws Exception {
        ports.addAll(List.of(Ports.free(), Ports.free(), Ports.free()));
        start(directory, 0, 1, 2);
        String first = ask("APPEND caf\u00e9 au lait");
        int oldLeader = leader;
        started.get(oldLeader).close();
        String second = ask("APPEND tea");
        stop();

        assertTrue(Files.exists(directory.resolve(leader + ".log.snapshot")));

        // The old leader has never heard of the second value.
        start(directory, oldLeader, leader);
        assertEquals("VALUE caf\u00e9 au lait", ask(first.replace("OK", "READ")));
        assertEquals("VALUE tea", ask(second.replace("OK", "READ")));
        assertEquals("NONE", ask("READ 999"));
        for (String bad : List.of("READ -1", "READ one", "APPEND ", "", "PEER COPY 7")) {
            assertTrue(ask(bad).startsWith("ERROR "), bad);
        }
    }

    private void start(Path directory, int... ids) throws IOException, InterruptedException {
        String members = ports.stream().map(port -> "localhost:" + port).collect(Collectors.joining(","));
        started.clear();
        for (int id : ids) {
            started.add(Program.demo(
                    directory,
                    "64m",
                    "log",
                    "--id=" + id,
                    "--file=" + id + ".log",
                    "--snapshot-every=1",
                    "--members=" + members));
        }
        for (Program program : started) {
            program.awaitOutput("listening");
        }
    }

    /** Goes from member to member until one answers. */
    private String ask(String request) throws InterruptedException {
        for (; ; leader = (leader + 1) % ports.size()) {
            try (Socket socket = new Socket(LOOPBACK, ports.get(leader))) {
                socket.setSoTimeout(5_000);
                socket.getOutputStream().write((request + "\n").getBytes(UTF_8));
                String reply = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8)).readLine();
                if (reply != null && !reply.equals("RETRY")) {
                    return reply;
                }
            } catch (IOException e) {
                // That member is down.
            }
            Thread.sleep(20);
        }
    }
}
