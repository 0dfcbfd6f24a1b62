package org.ae4j.testkit;

/** Two connected descriptors. Tests watch the near one, and play its peer through the far one. A pipe flows to near. */
record Pair(int near, int far) {
    Pair reversed() {
        return new Pair(far, near);
    }
}
