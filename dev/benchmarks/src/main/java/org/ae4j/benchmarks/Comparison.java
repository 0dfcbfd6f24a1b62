package org.ae4j.benchmarks;

import java.util.List;

/** A line of the published page: one of our contenders in a row, against a peer. */
record Comparison(String label, String row, String ours, Peer peer, Metric metric) {
    /** The page's name for the best of the contenders that match a regular expression. */
    record Peer(String name, String contenders) {}

    boolean needs(String contender) {
        return contender.equals(ours) || contender.matches(peer.contenders);
    }

    /** The cells that tell its line from the others, which are the first two. */
    List<String> key() {
        return List.of(label, peer.name);
    }
}
