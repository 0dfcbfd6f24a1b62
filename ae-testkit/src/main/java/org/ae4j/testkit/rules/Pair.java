package org.ae4j.testkit.rules;

/** Two connected descriptors. A test watches the near one and acts as its peer through the far one. Near is a pipe's read end. */
record Pair(int near, int far) {
    Pair reversed() {
        return new Pair(far, near);
    }
}
