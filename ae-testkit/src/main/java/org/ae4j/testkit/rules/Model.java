package org.ae4j.testkit.rules;

import static org.ae4j.Ae.BARRIER;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.ae4j.testkit.rules.Rules.BOTH;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.jspecify.annotations.Nullable;

/**
 * Makes random calls on a loop, between passes and from inside procs, and keeps its own account of what each socket is
 * owed. A call that is not owed fails the test, and so does a pass that ends with one still owing.
 */
final class Model {
    private static final int SOCKETS = 8;

    /** More than this could fill a socket, and the model counts on each being writable. */
    private static final int MOST_UNREAD = 8;

    private final AeEventLoop loop;
    private final Descriptors fds;
    private final Random random;
    private final List<Socket> sockets = new ArrayList<>();
    private final List<String> steps = new ArrayList<>();
    private final List<AeFileProc> procs = List.of(new Proc(), new Proc());

    Model(AeEventLoop loop, Descriptors fds, Random random) {
        this.loop = loop;
        this.fds = fds;
        this.random = random;
    }

    void play(int count) throws IOException {
        while (sockets.size() < SOCKETS) {
            sockets.add(new Socket(fds.pair()));
        }
        for (int i = 0; i < count; i++) {
            if (random.nextInt(4) == 0) {
                pass();
            } else {
                change();
            }
        }
    }

    String lastSteps() {
        return String.join("\n", steps.subList(Math.max(0, steps.size() - 30), steps.size()));
    }

    private void change() throws IOException {
        int index = random.nextInt(SOCKETS);
        Socket socket = sockets.get(index);
        switch (random.nextInt(16)) {
            case 0, 1, 2, 3, 4 -> socket.register(randomDirections() | (random.nextInt(4) == 0 ? BARRIER : 0));
            case 5, 6, 7, 8 -> socket.delete(randomDirections());
            case 9, 10 -> socket.receiveByte();
            case 11, 12, 13 -> socket.readByte();
            case 14 -> socket.receiveEnd();
            default -> {
                socket.note("close");
                fds.close(socket.pair);
                sockets.set(index, new Socket(fds.pair()));
            }
        }
    }

    private void pass() {
        boolean files = random.nextInt(8) != 0;
        steps.add(files ? "pass" : "time-only pass");
        for (Socket socket : sockets) {
            assertEquals(socket.mask, loop.getFileEvents(socket.fd), () -> "the mask of fd " + socket.fd);
            socket.startPass(files);
        }
        loop.processEvents((files ? Ae.ALL_EVENTS : Ae.TIME_EVENTS) | Ae.DONT_WAIT);
        for (Socket socket : sockets) {
            assertEquals(
                    NONE,
                    socket.owed,
                    () -> "fd " + socket.fd + " was ready and must have been called; directions left");
        }
    }

    private int randomDirections() {
        return 1 + random.nextInt(BOTH);
    }

    private final class Proc implements AeFileProc {
        @Override
        public void onFileEvent(AeEventLoop caller, int fd, @Nullable Object clientData, int mask) {
            Socket socket = sockets.stream()
                    .filter(candidate -> candidate.fd == fd)
                    .findAny()
                    .orElseThrow(() -> new AssertionError("fd " + fd + " is closed, so it must not be called"));
            socket.called(this, clientData, mask);
            if (random.nextInt(4) == 0) {
                steps.add("  from that proc:");
                ((Step) Model.this::change).runUnchecked();
            }
        }
    }

    private final class Socket {
        final Pair pair;
        final int fd;
        int mask;

        @Nullable
        AeFileProc readProc;

        @Nullable
        AeFileProc writeProc;

        @Nullable
        Object data;

        int unread;
        boolean ended;

        /** Ready and registered at the poll, and never unregistered since: the directions that a call may name. */
        int fired;

        /** Those of them that have been registered throughout, and have had no call yet. */
        int owed;

        int callsThisPass;

        Socket(Pair pair) {
            this.pair = pair;
            this.fd = pair.near();
        }

        void note(String step) {
            steps.add("fd " + fd + ": " + step);
        }

        void register(int added) {
            int directions = added & BOTH;
            int bits = (added & WRITABLE) == 0 ? directions : added;
            AeFileProc proc = procs.get(random.nextInt(procs.size()));
            note("register mask " + bits + " with proc " + procs.indexOf(proc));
            data = steps.size();
            loop.createFileEvent(fd, bits, proc, data);
            mask |= bits;
            readProc = (directions & READABLE) == 0 ? readProc : proc;
            writeProc = (directions & WRITABLE) == 0 ? writeProc : proc;
            // A proc has run for one direction and has since been given both. The contract lets it run again or not.
            owed = callsThisPass == 0 ? owed : NONE;
        }

        void delete(int directions) {
            note("delete mask " + directions);
            loop.deleteFileEvent(fd, directions);
            mask &= ~((directions & WRITABLE) == 0 ? directions : directions | BARRIER);
            owed &= mask;
            fired = mask == NONE ? NONE : fired;
        }

        void receiveByte() throws IOException {
            if (!ended && unread < MOST_UNREAD) {
                note("the peer writes a byte");
                fds.send(pair, "x");
                unread++;
            }
        }

        void readByte() throws IOException {
            if (unread > 0) {
                note("read a byte");
                fds.expect(fd, "x");
                unread--;
                awaitReadable();
            }
        }

        void receiveEnd() throws IOException {
            if (!ended) {
                note("the peer half-closes");
                loop.io().shutdownOutput(pair.far());
                ended = true;
                awaitReadable();
            }
        }

        void startPass(boolean files) {
            fired = files ? mask & (isReadable() ? BOTH : WRITABLE) : NONE;
            owed = fired;
            callsThisPass = 0;
        }

        void called(AeFileProc proc, @Nullable Object clientData, int given) {
            note("proc " + procs.indexOf(proc) + " is called with mask " + given);
            assertTrue(
                    (fired & mask) != NONE, () -> "fd " + fd + " is not ready and registered, so must not be called");
            assertEquals(fired & mask, given, () -> "the mask given for fd " + fd);
            assertEquals(data, clientData, () -> "the client data given for fd " + fd);
            callsThisPass++;
            assertTrue(callsThisPass <= Integer.bitCount(fired), () -> "fd " + fd + " must not be called so often");
            if (callsThisPass == 1) {
                int first = given == BOTH ? firstDirection() : given;
                assertSame(first == READABLE ? readProc : writeProc, proc, () -> "the first proc for fd " + fd);
                owed &= readProc == writeProc ? NONE : ~first;
            } else {
                owed = NONE;
            }
        }

        private int firstDirection() {
            return (mask & BARRIER) == 0 ? READABLE : WRITABLE;
        }

        private boolean isReadable() {
            return unread > 0 || ended;
        }

        private void awaitReadable() throws IOException {
            if (isReadable()) {
                fds.await(fd, READABLE);
            }
        }
    }
}
