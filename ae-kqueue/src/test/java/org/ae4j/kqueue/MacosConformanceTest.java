package org.ae4j.kqueue;

import org.ae4j.posix.Os;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(
        value = {OS.MAC, OS.LINUX},
        disabledReason = KqueueConformance.ELSEWHERE)
class MacosConformanceTest extends KqueueConformance {
    MacosConformanceTest() {
        super(Os.MACOS);
    }
}
