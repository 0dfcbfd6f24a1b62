package org.ae4j.testkit.rules;

import static org.ae4j.Ae.BARRIER;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.List;
import org.ae4j.AeFileEvent;
import org.ae4j.AeFileProc;
import org.junit.jupiter.api.Test;

/** F1 to F5: registering and deleting file events. */
public abstract class RegistrationRules extends Rules {
    @Test
    void f1_anUnregisteredFdHasNoMaskAndNoData() throws IOException {
        for (int fd : new int[] {Integer.MIN_VALUE, -1, 0, fds.pair().near(), 1 << 20, Integer.MAX_VALUE}) {
            expectUnregistered(fd);
        }
    }

    @Test
    void f2_registeringAddsToTheDirectionsAlreadyThere() throws IOException {
        for (int first : new int[] {READABLE, WRITABLE}) {
            int fd = fds.readyPair().near();
            loop.createFileEvent(fd, first, calls.file(Calls.maskName(first)));
            expectPass("only the registered direction is watched", Calls.maskName(first));

            loop.createFileEvent(fd, BOTH - first, calls.file(Calls.maskName(BOTH - first)));
            assertEquals(BOTH, loop.getFileEvents(fd), "the mask must hold both directions");
            expectPass("adding a direction must keep the other", "R", "W");
            fds.close(fd);
        }
    }

    @Test
    void f2_registeringReplacesOnlyTheProcsThatItsMaskNames() throws IOException {
        int fd = fds.readyPair().near();
        AeFileProc both = calls.file("both");
        AeFileProc read = calls.file("read");
        loop.createFileEvent(fd, BOTH, both);
        loop.createFileEvent(fd, READABLE, read);

        AeFileEvent event = loop.listFileEvents().get(0);
        assertEquals(List.of(fd, BOTH), List.of(event.fd(), event.mask()), "the list must show the fd and its mask");
        assertSame(read, event.readProc(), "the read proc must be the new one");
        assertSame(both, event.writeProc(), "the write proc must be the old one");
        expectPass("only the read proc was replaced", "read", "both");
    }

    @Test
    void f3_theLatestClientDataWins() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, (l, f, data, mask) -> calls.add("read " + data), "old");
        loop.createFileEvent(fd, WRITABLE, (l, f, data, mask) -> calls.add("write " + data), "new");
        expectPass("both procs must get the latest client data", "read new", "write new");

        loop.createFileEvent(fd, WRITABLE, calls.file("write"), null);
        assertNull(loop.getFileClientData(fd), "an explicit null must replace the client data");
    }

    @Test
    void f3_theOverloadWithoutClientDataLeavesItAlone() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"), "kept");
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        assertEquals("kept", loop.getFileClientData(fd), "the client data must stay");
    }

    @Test
    void f4_anFdOutsideTheSetIsRefused() throws IOException {
        int fd = fds.highPair().near();
        useLoop(builder -> builder.setSize(fd));
        for (int outside : new int[] {Integer.MIN_VALUE, -1, fd, Integer.MAX_VALUE}) {
            expectRefused(IllegalArgumentException.class, outside, READABLE);
            expectUnregistered(outside);
        }
    }

    @Test
    void f4_aBadMaskIsRefusedAndChangesNothing() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"), "kept");
        for (int mask : new int[] {NONE, BARRIER, 8, BOTH | 8, -1}) {
            expectRefused(IllegalArgumentException.class, fd, mask);
        }
        expectOnlyReadable(fd);
        expectPass("a failed call must leave the proc alone", "read");
    }

    @Test
    void f4_anFdThatIsNotOpenIsRefused() throws IOException {
        int fd = fds.closedFd();
        for (int mask : new int[] {READABLE, WRITABLE, BOTH}) {
            expectRefused(UncheckedIOException.class, fd, mask);
            expectUnregistered(fd);
        }
        expectSleep("after a failed registration");
    }

    @Test
    void f4_addingADirectionToAnFdClosedSinceIsRefusedAndChangesNothing() throws IOException {
        int fd = fds.highPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"), "kept");
        pollerIo.close(fds.disown(fd));
        expectRefused(UncheckedIOException.class, fd, WRITABLE);
        expectOnlyReadable(fd);
    }

    @Test
    void f5_deletingOneDirectionLeavesTheOther() throws IOException {
        int fd = fds.readyPair().near();
        for (int deleted : new int[] {READABLE, WRITABLE}) {
            loop.createFileEvent(fd, BOTH, calls.fileWithMask("proc"), "kept");
            expectPass("both directions are ready", "proc RW");

            loop.deleteFileEvent(fd, deleted);
            assertEquals(BOTH - deleted, loop.getFileEvents(fd), "the other direction must stay");
            assertEquals("kept", loop.getFileClientData(fd), "the client data must stay");
            expectPass("the other direction must still be watched", "proc " + Calls.maskName(BOTH - deleted));
        }
    }

    @Test
    void f5_aDeletedDirectionNoLongerWakesTheLoop() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, BOTH, calls.file("proc"));
        expectPass("the fd is writable", "proc");
        loop.deleteFileEvent(fd, WRITABLE);
        expectSleep("once the only ready direction is deleted");
    }

    @Test
    void f5_deletingWritableDropsTheBarrier() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, BOTH | BARRIER, calls.file("proc"), "kept");
        assertEquals(BOTH | BARRIER, loop.getFileEvents(fd), "the mask must show the barrier");
        loop.deleteFileEvent(fd, WRITABLE);
        expectOnlyReadable(fd);
    }

    @Test
    void f5_withNoDirectionLeftTheFdIsUnregistered() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, BOTH | BARRIER, calls.file("proc"), "data");
        loop.deleteFileEvent(fd, READABLE);
        loop.deleteFileEvent(fd, WRITABLE);
        expectUnregistered(fd);
        assertEquals(List.of(), loop.listFileEvents(), "an unregistered fd must not be listed");
        expectSleep("once a ready fd is unregistered");
    }

    /** valkey-io/valkey#715. */
    @Test
    void f5_deletingBothDirectionsWhenOnlyOneIsRegistered() throws IOException {
        int fd = fds.pair().near();
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        expectPass("the fd is writable", "write");
        loop.deleteFileEvent(fd, BOTH);
        expectSleep("once both directions are deleted");
    }

    /** redis/redis#13382. */
    @Test
    void f5_anFdDeletedWhileIdleStaysQuietWhenItBecomesReady() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        expectPass("the fd is idle");
        loop.deleteFileEvent(pair.near(), READABLE);
        fds.send(pair, "x");
        expectSleep("when a deleted fd becomes ready");
    }

    @Test
    void f5_deletingWhatIsNotThereDoesNothing() throws IOException {
        Pair pair = fds.readyPair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"), "kept");
        loop.deleteFileEvent(pair.near(), WRITABLE);
        loop.deleteFileEvent(pair.near(), NONE);
        for (int fd : new int[] {-1, pair.far(), Integer.MAX_VALUE}) {
            loop.deleteFileEvent(fd, BOTH);
        }
        expectOnlyReadable(pair.near());
        expectPass("the registration must be untouched", "read");
    }

    private void expectRefused(Class<? extends RuntimeException> type, int fd, int mask) {
        assertThrows(
                type,
                () -> loop.createFileEvent(fd, mask, calls.file("refused"), "refused"),
                () -> "registering fd " + fd + " with mask " + mask + " must be refused");
    }

    private void expectUnregistered(int fd) {
        assertEquals(NONE, loop.getFileEvents(fd), () -> "unregistered fd " + fd + " must have no mask");
        assertNull(loop.getFileClientData(fd), () -> "unregistered fd " + fd + " must have no client data");
    }

    private void expectOnlyReadable(int fd) {
        assertEquals(READABLE, loop.getFileEvents(fd), "the mask must be READABLE alone");
        assertEquals("kept", loop.getFileClientData(fd), "the client data must stay");
    }
}
