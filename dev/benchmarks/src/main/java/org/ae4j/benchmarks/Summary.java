package org.ae4j.benchmarks;

import java.util.Arrays;

/** A figure over the rounds. */
record Summary(double median, double least, double most) {
    /** Of one value or more. */
    static Summary of(double... values) {
        double[] sorted = Arrays.stream(values).sorted().toArray();
        int last = sorted.length - 1;
        return new Summary((sorted[last / 2] + sorted[(last + 1) / 2]) / 2, sorted[0], sorted[last]);
    }

    /** The median, and half the range as a share of it. A share of next to nothing would be noise. */
    String format(Metric metric) {
        return metric.format(median) + (median < 1 || least == most ? "" : " +-" + spreadPercent() + "%");
    }

    long spreadPercent() {
        return Math.round(50 * (most - least) / median);
    }
}
