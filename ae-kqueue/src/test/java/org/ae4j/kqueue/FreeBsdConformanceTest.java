package org.ae4j.kqueue;

import org.ae4j.posix.Os;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(
        value = {OS.FREEBSD, OS.LINUX},
        disabledReason = KqueueConformance.ELSEWHERE)
class FreeBsdConformanceTest extends KqueueConformance {
    FreeBsdConformanceTest() {
        super(Os.FREEBSD);
    }
}
