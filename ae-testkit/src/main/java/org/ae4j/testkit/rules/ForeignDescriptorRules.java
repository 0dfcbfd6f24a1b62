package org.ae4j.testkit.rules;

import static org.ae4j.Ae.ALL_EVENTS;
import static org.ae4j.Ae.NONE;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.ae4j.testkit.Capability;
import org.junit.jupiter.api.Test;

/** F14 and F15: descriptors that other code opens or closes. */
public abstract class ForeignDescriptorRules extends Rules {
    @Test
    void f14_theBackendSaysWhetherItUsesOsDescriptors() {
        assertEquals(
                supports(Capability.OS_DESCRIPTORS),
                io.usesOsDescriptors(),
                "usesOsDescriptors must agree with the capability OS_DESCRIPTORS");
    }

    /** libuv/libuv#281. */
    @Test
    void f14_aRegularFileIsAlwaysReady() throws IOException {
        int fd = openFile("text");
        loop.createFileEvent(fd, READABLE, calls.fileWithMask("file"));
        expectPass("a regular file must be readable", "file R");
        fds.expect(fd, "text");
        fds.expectEnd(fd);
        expectNoWait("while a regular file is registered", ALL_EVENTS);
        calls.expect("a regular file must be readable at its end too", "file R");

        loop.createFileEvent(fd, BOTH, calls.fileWithMask("file"));
        expectPass("a regular file must be ready both ways", "file RW");
        loop.deleteFileEvent(fd, READABLE);
        expectPass("a regular file must keep the direction that was not deleted", "file W");
        loop.deleteFileEvent(fd, BOTH);
        expectSleep("once the regular file is deleted");
    }

    @Test
    void f14_aRegularFileDoesNotHideOtherFds() throws IOException {
        int fd = openFile("");
        loop.createFileEvent(fd, READABLE, calls.file("file"));
        loop.createFileEvent(fds.readyPair().near(), READABLE, calls.file("socket"));
        pass();
        calls.expectInAnyOrder("a file and a ready socket must both be called", List.of("file", "socket"));
        loop.deleteFileEvent(fd, READABLE);
    }

    /** The test leaves the input unread. Other code may read it meanwhile, so the answers need to agree only once. */
    @Test
    void r6_theStandardInputIsWatchedLikeAnyOtherFd() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        requireStrictRules();
        requireLinuxHabits("can watch any kind of standard input");
        BarePoller poller = barePoller();
        poller.watch(0, READABLE);
        for (int tries = 0; poller.poll(0).getOrDefault(0, NONE) != io.await(0, READABLE, 0); tries++) {
            assertTrue(tries < 100, "the poll must report fd 0 exactly when await finds it readable");
        }
    }

    /** C leaves the last error's number in place after a call that succeeds. */
    @Test
    void f14_aHighNumberIsNotRefusedForAnEarlierFailure() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        for (int i = 0; i < 100; i++) {
            fds.pipe();
        }
        int fd = openFile("");
        int closed = fds.closedFd();
        assertThrows(IOException.class, () -> io.localAddress(closed), "the fd is not open");
        loop.createFileEvent(fd, READABLE, calls.file("file"));
        expectPass("a regular file must be readable", "file");
        loop.deleteFileEvent(fd, READABLE);
    }

    @Test
    void f15_closingThroughTheLoopDeletesTheEventsFirst() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, BOTH, calls.file("proc"), "data");
        expectPass("the fd is ready", "proc");
        fds.close(fd);
        assertEquals(NONE, loop.getFileEvents(fd), "a closed fd must be unregistered");
        expectSleep("once the fd is closed");
        expectNumberWorks(fds.pairNumbered(fd));
    }

    @Test
    void f15_aNumberIsReusedWithNoPassBetween() throws IOException {
        int fd = watchedFd();
        fds.close(fd);
        expectNumberWorks(fds.pairNumbered(fd));
    }

    /** libevent/libevent#911. */
    @Test
    void f15_anFdClosedBehindTheLoopsBackDoesNotDisturbOthers() throws IOException {
        Pair other = fds.pair();
        loop.createFileEvent(other.near(), READABLE, calls.file("other"));
        pollerIo.close(fds.disown(watchedFd()));

        pass();
        assertEquals(0, calls.count("other"), "the other fd is idle, so it must not be called");
        fds.send(other, "x");
        passUntilCalled("other");
        calls.take();
        pass();
        assertTrue(calls.has("other"), "the other fd must go on getting its events");
    }

    @Test
    void f15_onceSuchAnFdIsDeletedTheLoopSleepsAndTheNumberWorks() throws IOException {
        int fd = watchedFd();
        pollerIo.close(fds.disown(fd));
        pass();
        calls.take();
        loop.deleteFileEvent(fd, BOTH);
        expectSleep("once an fd that was closed behind its back is deleted");
        expectNumberWorks(fds.pairNumbered(fd));
    }

    @Test
    void f15_suchAnFdCanBeDeletedAfterItsNumberIsReused() throws IOException {
        int fd = watchedFd();
        pollerIo.close(fds.disown(fd));
        Pair successor = fds.pairNumbered(fd);
        loop.deleteFileEvent(fd, BOTH);
        expectNumberWorks(successor);
    }

    @Test
    void f15_soItCanOneDirectionAtATime() throws IOException {
        int fd = watchedFd();
        loop.createFileEvent(fd, WRITABLE, calls.file("closed"));
        expectPass("the fd is writable", "closed");
        pollerIo.close(fds.disown(fd));
        Pair successor = fds.pairNumbered(fd);
        pass();
        calls.take();
        loop.deleteFileEvent(fd, WRITABLE);
        loop.deleteFileEvent(fd, READABLE);
        expectNumberWorks(successor);
    }

    /**
     * A duplicate keeps a file open after its descriptor is closed, and so does a system call that is using it. The
     * kernel may then go on reporting the file under its old number. Java cannot duplicate, so a blocked write does it.
     */
    @Test
    void f15_aClosedFdWhoseFileLivesOnCanBeDeleted() throws IOException {
        require(Capability.OS_DESCRIPTORS);
        Pair pipe = fds.pipe();
        Pair closed = fds.highPair();
        Pair other = fds.highPair();
        int size = 4 << 20;
        int fd;
        try (RandomAccessFile end = Host.reopen(pipe.near())) {
            fd = Host.thirdEndOf(pipe);
            Worker writer = Worker.start(() -> end.write(new byte[size]));
            fds.await(pipe.near(), READABLE);
            afterTest(() -> {
                for (ByteBuffer left = ByteBuffer.allocate(size); left.hasRemaining(); io.read(pipe.near(), left)) {
                    fds.await(pipe.near(), READABLE);
                }
                join(writer, "the write to return");
            });
            loop.createFileEvent(fd, READABLE, calls.file("pipe"));
            loop.createFileEvent(closed.near(), READABLE, calls.file("closed"));
            loop.createFileEvent(other.near(), READABLE, calls.file("other"));
            expectPass("only the pipe is readable", "pipe");
        }
        pollerIo.close(fds.disown(closed.near()));
        loop.deleteFileEvent(fd, READABLE);
        pass();
        loop.deleteFileEvent(closed.near(), READABLE);
        calls.take();
        expectSleep("once a closed fd whose file lives on is deleted");
        fds.send(other, "x");
        expectPass("the other fds must go on getting their events", "other");
    }

    /** An idle fd that a poll has seen. */
    private int watchedFd() throws IOException {
        int fd = fds.highPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("closed"));
        expectPass("the fd is idle");
        return fd;
    }

    private void expectNumberWorks(Pair successor) throws IOException {
        loop.createFileEvent(successor.near(), READABLE, calls.file("successor"));
        expectPass("the new socket with the old number is idle");
        fds.send(successor, "x");
        expectPass("the new socket with the old number must get its events", "successor");
    }

    private int openFile(String text) throws IOException {
        require(Capability.OS_DESCRIPTORS);
        Path file = Files.writeString(Files.createTempFile("ae-testkit", ".txt"), text);
        afterTest(() -> Files.delete(file));
        afterTest(FileChannel.open(file, StandardOpenOption.READ, StandardOpenOption.WRITE));
        return Host.descriptorOf(file);
    }
}
