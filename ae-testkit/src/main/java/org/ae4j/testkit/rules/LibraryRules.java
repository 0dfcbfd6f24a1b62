package org.ae4j.testkit.rules;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotSame;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.fail;

import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeSleepProc;
import org.junit.jupiter.api.Test;

/** P18 and P19: what the loop offers to a library that is built on it. */
public abstract class LibraryRules extends Rules {
    @Test
    void p18_aFlushWaitsForAPassThatCallsTheBeforeSleepProc() {
        AeSleepProc before = calls.sleep("before");
        loop.setBeforeSleepProc(before);
        assertSame(before, loop.getBeforeSleepProc(), "the installed proc must be returned");
        loop.flushBeforeSleep(calls.action("flush"));
        loop.beforeNextSleep(calls.action("action"));
        expectPass("a pass that skips the proc must run only the plain action", "action");
        expectSleep("while a flush waits for the proc");
        fullPass();
        calls.expect("the flush must follow the proc", "before", "flush");
        fullPass();
        calls.expect("a flush must run once", "before");
    }

    @Test
    void p18_withNoProcAFlushRunsInAnyPass() {
        assertNull(loop.getBeforeSleepProc(), "a new loop has no before-sleep proc");
        loop.flushBeforeSleep(calls.action("first"));
        loop.flushBeforeSleep(calls.action("second"));
        expectPass("flushes must run in their order", "first", "second");
    }

    @Test
    void p18_aFlushThatAnActionQueuesWaitsForTheNextProc() {
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.beforeNextSleep(calls.action("action", () -> loop.flushBeforeSleep(calls.action("flush"))));
        expectNoWait("with a flush pending", Ae.ALL_EVENTS | SLEEP_PROCS);
        calls.expect("the flush must not run before another proc has", "before", "action");
        fullPass();
        calls.expect("the flush must follow the next proc", "before", "flush");
    }

    @Test
    void p18_closeRunsAPendingFlushAfterTheProc() {
        loop.setBeforeSleepProc(calls.sleep("before"));
        loop.flushBeforeSleep(calls.action("flush"));
        loop.close();
        calls.expect("close must call the proc, and then the flush", "before", "flush");
    }

    @Test
    void p19_eachLoopHasOneAttachmentOfEachType() {
        Object first = loop.attachment(Object.class, unused -> new Object());
        assertSame(first, loop.attachment(Object.class, unused -> fail("the factory must run once")));
        assertSame(loop, loop.attachment(AeEventLoop.class, given -> given), "the factory must be given the loop");
        Object elsewhere = closeAfterTest(newLoop()).attachment(Object.class, unused -> new Object());
        assertNotSame(first, elsewhere, "loops must not share an attachment");
    }

    @Test
    void p19_aFactoryThatThrowsLeavesNoAttachment() {
        assertThrows(
                ArithmeticException.class,
                () -> loop.attachment(String.class, unused -> {
                    throw new ArithmeticException();
                }),
                "the factory's failure must reach the caller");
        assertEquals("made", loop.attachment(String.class, unused -> "made"), "the next factory must run");
    }
}
