package org.ae4j;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SlowCallbackTest extends ScriptedLoop {
    @TempDir
    Path directory;

    static final class Proc implements AeFileProc, AeSleepProc, Runnable {
        @Override
        public void onFileEvent(AeEventLoop loop, int fd, Object clientData, int mask) {}

        @Override
        public void onSleep(AeEventLoop loop) {}

        @Override
        public void run() {}
    }

    @Test
    void aCallbackPastTheThresholdIsRecordedWithItsKindKeyAndClass() throws IOException {
        long timer = addOneOfEach();
        String proc = " " + Proc.class.getName();
        assertEquals(
                List.of(
                        "BEFORE_SLEEP -1 -1" + proc,
                        "ACTION -1 -1" + proc,
                        "FILE 7 -1" + proc,
                        "TASK -1 -1" + proc,
                        "TIMER -1 " + timer + proc),
                recordPass(Duration.ZERO));
    }

    @Test
    void aCallbackBelowTheThresholdIsNot() throws IOException {
        addOneOfEach();
        assertEquals(List.of(), recordPass(Duration.ofHours(1)));
    }

    private long addOneOfEach() throws IOException {
        Proc proc = new Proc();
        onPoll(fired -> fired.add(7, Ae.READABLE));
        loop.setBeforeSleepProc(proc);
        loop.beforeNextSleep(proc);
        loop.createFileEvent(7, Ae.READABLE, proc);
        loop.execute(proc);
        return loop.after(Duration.ZERO, proc);
    }

    private List<String> recordPass(Duration threshold) throws IOException {
        Path file = directory.resolve("loop.jfr");
        try (Recording recording = new Recording()) {
            recording.enable("org.ae4j.SlowCallback").withThreshold(threshold);
            recording.start();
            assertEquals(3, loop.processEvents(NOW | Ae.CALL_BEFORE_SLEEP));
            recording.dump(file);
        }
        return RecordingFile.readAllEvents(file).stream()
                .map(event -> event.getString("kind") + " " + event.getInt("fd") + " " + event.getLong("timerId") + " "
                        + event.getClass("callbackClass").getName())
                .toList();
    }
}
