package org.ae4j.benchmarks;

import java.util.Locale;

/** What a trial measures. Less is better, for all of them. */
enum Metric {
    CPU("server CPU", "ns"),
    /** All that both cores do, the load and interrupts included, but for spinning and the JIT. */
    MACHINE_CPU("machine CPU", "ns"),
    USER_CPU("CPU outside the kernel", "ns"),
    TIME("time", "ns"),
    MEDIAN("median", "ns"),
    P99("p99", "ns"),
    GARBAGE("garbage", "B"),
    RECORDS("TLS records", "a reply"),
    HEAP("heap", "B");

    final String label;
    private final String unit;

    Metric(String label, String unit) {
        this.label = label;
        this.unit = unit;
    }

    String format(double value) {
        if (unit.equals("ns") && value >= 1000) {
            return value >= 1e6 ? digits(value / 1e6) + " ms" : digits(value / 1e3) + " us";
        }
        return digits(value) + " " + unit;
    }

    private static String digits(double value) {
        return String.format(Locale.ROOT, value >= 100 ? "%,.0f" : value >= 10 ? "%.1f" : "%.2f", value);
    }
}
