package org.ae4j.benchmarks;

import java.util.List;

/** Rows that one name runs, with their usual number of rounds and the measured seconds of each. */
record Group(String name, List<Row> rows, int rounds, double seconds) {
    static final String SWEEP = "sweep";

    /** Every row of the benchmarks, with the sweep at these sizes. */
    static List<Group> all(List<Integer> sizes) {
        return List.of(
                new Group("headline", Rows.headline(), 3, 2),
                new Group("bulk", BulkRows.bulk(), 3, 2),
                new Group("tls", TlsRows.tls(), 3, 2),
                new Group("threads", ThreadRows.threads(), 3, 2),
                new Group("codecs", CodecRows.codecs(), 3, 2),
                new Group("datagrams", DatagramRows.datagrams(), 3, 2),
                new Group("wide", Rows.wide(), 2, 1),
                new Group(SWEEP, BulkRows.sweep(sizes), 1, 1));
    }
}
