package org.ae4j.kqueue;

import org.ae4j.posix.Os;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(
        value = {OS.OPENBSD, OS.LINUX},
        disabledReason = KqueueConformance.ELSEWHERE)
class OpenBsdConformanceTest extends KqueueConformance {
    OpenBsdConformanceTest() {
        super(Os.OPENBSD);
    }
}
