package org.ae4j.benchmarks;

import java.util.List;
import java.util.Locale;

/** Draws ratios as SVG: bars from 1, on a logarithmic scale. It has its own background, so it suits a dark page too. */
final class Chart {
    /** In pixels. */
    private static final int WIDTH = 900, TOP = 52, LINE = 17, LABELS_END = 270, PEERS = 282, ONE = 640, DOUBLING = 100;

    /** The scale ends here, and at its inverse, or the few great ratios would flatten the many near 1. */
    private static final double WIDEST = 4;

    /** The ratio is as the page has it, and empty if there is none yet. */
    record Bar(String work, String peer, String ratio) {}

    private final StringBuilder svg = new StringBuilder();

    private Chart() {}

    static String draw(List<Bar> bars) {
        Chart chart = new Chart();
        int bottom = TOP + bars.size() * LINE;
        chart.add(
                "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %d %d' width='%1$d' font-family='sans-serif' font-size='12'>",
                WIDTH, bottom + 8);
        chart.add("<rect width='100%%' height='100%%' rx='6' fill='#fff'/>");
        for (int i = 0; i < bars.size(); i += 2) {
            chart.add("<rect y='%d' width='%d' height='%d' fill='#f3f5f7'/>", TOP + i * LINE, WIDTH, LINE);
        }
        chart.scale(bottom);
        for (int i = 0; i < bars.size(); i++) {
            chart.bar(bars.get(i), TOP + i * LINE);
        }
        return chart.svg + "</svg>\n";
    }

    private void scale(int bottom) {
        text(LABELS_END, TOP - 8, "end", "Work");
        text(PEERS, TOP - 8, "start", "Peer");
        text(ONE - 12, 22, "end", "The peer is ahead");
        text(ONE + 12, 22, "start", "ae4j is ahead");
        for (String tick : List.of("0.25", "0.5", "1", "2", "4")) {
            double x = place(Double.parseDouble(tick));
            add("<path d='M%.1f %dV%d' stroke='%s'/>", x, TOP - 4, bottom, x == ONE ? "#555" : "#ccc");
            text(x, TOP - 8, "middle", tick);
        }
    }

    private void bar(Bar bar, int top) {
        int baseline = top + 13;
        text(LABELS_END, baseline, "end", bar.work);
        text(PEERS, baseline, "start", bar.peer);
        if (bar.ratio.isEmpty()) {
            return;
        }
        if (!bar.ratio.matches("\\d+(\\.\\d+)?")) {
            throw new IllegalArgumentException("the ratio of '" + bar.work + "' is no number: " + bar.ratio);
        }
        double ratio = Double.parseDouble(bar.ratio);
        double end = place(ratio);
        int outwards = ratio < 1 ? -1 : 1;
        // A bar that passes the end of the scale has a point.
        double tip = end + (ratio > WIDEST || ratio < 1 / WIDEST ? 8 * outwards : 0);
        add(
                "<path d='M%d %dH%.1fL%.1f %.1fL%3$.1f %dH%1$dz' fill='%s'/>",
                ONE, top + 3, end, tip, top + LINE / 2.0, top + LINE - 3, ratio < 1 ? "#d55e00" : "#0072b2");
        text(tip + 4 * outwards, baseline, ratio < 1 ? "end" : "start", bar.ratio);
    }

    private static double place(double ratio) {
        return ONE + DOUBLING * Math.log(Math.max(1 / WIDEST, Math.min(WIDEST, ratio))) / Math.log(2);
    }

    private void text(double x, int y, String anchor, String words) {
        add(
                "<text x='%.1f' y='%d' text-anchor='%s'>%s</text>",
                x, y, anchor, words.replace("&", "&amp;").replace("<", "&lt;"));
    }

    @SuppressWarnings("AnnotateFormatMethod") // Error Prone's annotations are not on the class path.
    private void add(String format, Object... values) {
        svg.append(String.format(Locale.ROOT, format, values)).append('\n');
    }
}
