package org.ae4j.net;

import java.nio.file.Path;
import org.ae4j.net.tls.Engine;
import org.ae4j.support.ChildJvm;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A property, which the JDK reads once, takes the half-close away from TLS 1.3. */
class TlsAcknowledgedCloseTest {
    @Test
    void c31_aRequestThatCameWithCloseNotifyIsAnswered(@TempDir Path directory) throws Exception {
        ChildJvm.run(directory, Child.class, "-XX:TieredStopAtLevel=1", "-Djdk.tls.acknowledgeCloseNotify=true");
    }

    static final class Child extends TlsFixture {
        public static void main(String[] args) throws Exception {
            Child test = new Child();
            test.backend = Network.SIMULATOR;
            test.engine = Engine.JDK;
            test.openLoop();
            for (boolean paused : new boolean[] {false, true}) {
                Pair pair = test.tlsPair(ECHO);
                if (paused) {
                    pair.connection().pauseReading();
                }
                pair.peer().send("ping");
                pair.peer().end();
                test.passes(10);
                pair.connection().resumeReading();
                pair.peer().expectLast("ping");
            }
            test.closeAll();
        }
    }
}
