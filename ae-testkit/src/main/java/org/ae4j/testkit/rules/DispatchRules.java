package org.ae4j.testkit.rules;

import static org.ae4j.Ae.BARRIER;
import static org.ae4j.Ae.READABLE;
import static org.ae4j.Ae.WRITABLE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;

/** F6 to F11: which file procs a pass calls, in what order, and with what. */
public abstract class DispatchRules extends Rules {
    @Test
    void f6_aReadProcRunsOnEveryPassUntilAllIsRead() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.file("read"));
        for (int round = 0; round < 2; round++) {
            expectPass("an fd with nothing to read is not readable");
            fds.send(pair, "ab");
            expectPass("an fd with bytes to read is readable", "read");
            expectPass("an fd stays readable while its bytes are unread", "read");
            fds.expect(pair.near(), "a");
            expectPass("an fd stays readable after a partial read", "read");
            fds.expect(pair.near(), "b");
        }
    }

    @Test
    void f6_aWriteProcRunsOnEveryPassWhileThereIsRoom() throws IOException {
        Pair pipe = fds.pipe();
        loop.createFileEvent(pipe.far(), WRITABLE, calls.file("write"));
        expectPass("an empty pipe is writable", "write");
        expectPass("a pipe stays writable while it has room", "write");

        fds.fill(pipe.far());
        expectSleep("while the pipe is full");

        loop.createFileEvent(pipe.near(), READABLE, calls.file("read", () -> fds.drain(pipe.near())));
        passUntilCalled("write");
    }

    @Test
    void f6_aListenerIsReadableWhileAConnectionWaits() throws IOException {
        int listener = fds.listen(Descriptors.ANY_PORT);
        loop.createFileEvent(listener, READABLE, calls.file("accept"));
        expectPass("a listener that nobody has called is not readable");
        fds.connect(listener);
        passUntilCalled("accept");
        expectPass("a listener stays readable until the connection is accepted", "accept", "accept");
        fds.accept(listener);
        expectPass("a listener is not readable once the connection is accepted");
    }

    /** brettwooldridge/NuProcess#79. */
    @Test
    void f6_eachReadyFdOfABatchGetsItsOwnCall() throws IOException {
        List<String> expected = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            boolean ready = i % 3 != 0;
            int fd = (ready ? fds.readyPair() : fds.pair()).near();
            loop.createFileEvent(fd, READABLE, this::logFdAndData, i);
            if (ready) {
                expected.add(fd + " " + i);
            }
        }
        pass();
        calls.expectInAnyOrder("each ready fd, and no other, must be called with its number and its data", expected);
    }

    /** redis/redis#9416. */
    @Test
    void f7_theReadProcRunsBeforeTheWriteProc() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        expectPass("one pass must read and then write", "read", "write");
    }

    @Test
    void f7_barrierReversesTheOrder() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        loop.createFileEvent(fd, WRITABLE | BARRIER, calls.file("write"));
        expectPass("under BARRIER one pass must write and then read", "write", "read");
    }

    @Test
    void f8_oneProcForBothDirectionsIsCalledOnce() throws IOException {
        int fd = fds.readyPair().near();
        AeFileProc proc = calls.fileWithMask("proc");
        loop.createFileEvent(fd, READABLE, proc);
        loop.createFileEvent(fd, WRITABLE, proc);
        expectPass("one proc must be called once, with both directions", "proc RW");
        loop.createFileEvent(fd, WRITABLE | BARRIER, proc);
        expectPass("one proc must be called once under BARRIER too", "proc RW");
    }

    @Test
    void f8_procsThatAreEqualButNotTheSameAreBothCalled() throws IOException {
        record EqualProc(Calls calls) implements AeFileProc {
            @Override
            public void onFileEvent(AeEventLoop loop, int fd, @Nullable Object clientData, int mask) {
                calls.add("proc");
            }
        }
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, new EqualProc(calls));
        loop.createFileEvent(fd, WRITABLE, new EqualProc(calls));
        expectPass("procs must be compared by identity", "proc", "proc");
    }

    @Test
    void f9_theMaskHoldsWhatIsBothReadyAndRegistered() throws IOException {
        Pair pair = fds.pair();
        loop.createFileEvent(pair.near(), READABLE, calls.fileWithMask("read"));
        loop.createFileEvent(pair.near(), WRITABLE | BARRIER, calls.fileWithMask("write"));
        expectPass("the mask must hold neither BARRIER nor a direction that is not ready", "write W");
        fds.send(pair, "x");
        expectPass("each proc's mask must hold both ready directions", "write RW", "read RW");
        loop.deleteFileEvent(pair.near(), WRITABLE);
        expectPass("the mask must not hold a direction that is not registered", "read R");
    }

    @Test
    void f9_theMaskLosesADirectionDeletedEarlierInThePass() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read", () -> loop.deleteFileEvent(fd, READABLE)));
        loop.createFileEvent(fd, WRITABLE, calls.fileWithMask("write"));
        expectPass("the mask must hold only what is registered at the call", "read", "write W");
    }

    @Test
    void f10_aProcCanCancelTheOtherDirection() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read", () -> loop.deleteFileEvent(fd, WRITABLE)));
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        expectPass("a deleted write proc must not run", "read");

        loop.createFileEvent(fd, WRITABLE | BARRIER, calls.file("write", () -> loop.deleteFileEvent(fd, READABLE)));
        expectPass("a deleted read proc must not run", "write");
    }

    @Test
    void f10_aProcCanCancelAnotherFdOfTheBatch() throws IOException {
        twoReadyFdsThatEachDo(other -> loop.deleteFileEvent(other, READABLE));
        expectPass("the fd that the first proc deleted must not be called", "first");
    }

    @Test
    void f10_aReplacedProcAndClientDataTakeEffectAtOnce() throws IOException {
        twoReadyFdsThatEachDo(other -> loop.createFileEvent(
                other, READABLE, (l, fd, data, mask) -> calls.add("new with " + data), "new data"));
        expectPass("the second fd must get its new proc and data in the same pass", "first", "new with new data");
    }

    @Test
    void f10_aReadProcCanReplaceItsOwnWriteProc() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, WRITABLE, calls.file("old"));
        loop.createFileEvent(
                fd, READABLE, calls.file("read", () -> loop.createFileEvent(fd, WRITABLE, calls.file("new"))));
        expectPass("the new write proc must run in the same pass", "read", "new");
    }

    @Test
    void f11_anFdRegisteredAgainGetsNothingFromTheOldPoll() throws IOException {
        twoReadyFdsThatEachDo(this::registerAgain);
        expectPass("an fd registered again must wait for the next poll", "first");
        expectPass("the next poll must report it", "again");
    }

    @Test
    void f11_anFdRegisteredAgainByItsOwnProcGetsNoSecondCall() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, WRITABLE, calls.file("write"));
        loop.createFileEvent(fd, READABLE, calls.file("read", () -> registerAgain(fd)));
        expectPass("an fd registered again must wait for the next poll", "read");
        expectPass("the next poll must report it", "again");
    }

    @Test
    void f11_anFdRegisteredAgainByTheAfterSleepProcWaitsForTheNextPoll() throws IOException {
        int fd = fds.readyPair().near();
        loop.createFileEvent(fd, READABLE, calls.file("read"));
        loop.setAfterSleepProc(l -> registerAgain(fd));
        fullPass();
        calls.expect("an fd registered again must wait for the next poll");
        expectPass("the next poll must report it", "again");
    }

    /** redis/redis#333. */
    @Test
    void f11_aReusedNumberNeverSeesTheOldSocketsEvent() throws IOException {
        twoReadyFdsThatEachDo(other -> {
            fds.close(other);
            loop.createFileEvent(fds.pairNumbered(other).near(), READABLE, calls.file("idle"));
        });
        expectPass("the idle socket that took a ready one's number must not be called", "first");
        expectSleep("with only the idle socket registered");
    }

    private void logFdAndData(AeEventLoop caller, int fd, @Nullable Object data, int mask) {
        assertSame(loop, caller, "a proc must be given its loop");
        assertEquals(READABLE, mask, "a read proc must be given READABLE");
        calls.add(fd + " " + data);
    }

    private void registerAgain(int fd) {
        loop.deleteFileEvent(fd, BOTH);
        loop.createFileEvent(fd, BOTH, calls.file("again"));
    }

    /** Registers two ready fds. The proc that is called first unregisters its own fd, and then acts on the other. */
    private void twoReadyFdsThatEachDo(ToOther change) throws IOException {
        int[] ready = {fds.readyPair().near(), fds.readyPair().near()};
        for (int i = 0; i < 2; i++) {
            int own = ready[i];
            int other = ready[1 - i];
            loop.createFileEvent(own, READABLE, calls.file("first", () -> {
                loop.deleteFileEvent(own, READABLE);
                change.apply(other);
            }));
        }
    }

    private interface ToOther {
        void apply(int other) throws IOException;
    }
}
