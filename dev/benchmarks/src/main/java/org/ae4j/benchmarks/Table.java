package org.ae4j.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.Stream;

/** The Markdown table between {@code <!-- NAME -->} and {@code <!-- /NAME -->} in a page. Each call reads the page anew. */
record Table(Path page, String name) {
    /** The cells of each line, the header's first, without the rule under it. */
    List<List<String>> read() throws IOException {
        return within(new ArrayList<>(Files.readAllLines(page))).stream()
                .filter(line -> !line.startsWith("|-"))
                .map(Table::cells)
                .toList();
    }

    /** In the line that starts with the key, sets the cells from this column on. A line that is missing is added. */
    void set(List<String> key, String column, List<String> values) throws IOException {
        List<String> text = new ArrayList<>(Files.readAllLines(page));
        List<String> lines = within(text);
        List<String> header = cells(lines.get(0));
        int first = header.indexOf(column);
        if (first < 0 || first + values.size() > header.size()) {
            throw new IOException("the table '" + name + "' in " + page + " lacks columns from '" + column + "' on");
        }
        int at = lines.stream()
                .map(line -> cells(line).stream().limit(key.size()).toList())
                .toList()
                .indexOf(key);
        if (at < 0) {
            at = lines.size();
            lines.add(line(key) + "|".repeat(header.size() - key.size()));
        }
        List<String> cells = new ArrayList<>(cells(lines.get(at)));
        Collections.copy(cells.subList(first, cells.size()), values);
        lines.set(at, line(cells));
        Files.write(page, text);
    }

    /** A view of the table's lines. Blank lines may stand between it and its markers. */
    private List<String> within(List<String> text) throws IOException {
        int start = text.indexOf("<!-- " + name + " -->") + 1;
        int end = text.indexOf("<!-- /" + name + " -->");
        while (start < end && text.get(start).isBlank()) {
            start++;
        }
        while (start < end && text.get(end - 1).isBlank()) {
            end--;
        }
        if (start == 0
                || start >= end
                || !text.subList(start, end).stream().allMatch(line -> line.matches("\\|.*\\|"))) {
            throw new IOException(
                    "%s needs a table, and only that, between <!-- %s --> and <!-- /%2$s -->".formatted(page, name));
        }
        List<String> lines = text.subList(start, end);
        for (String line : lines) {
            if (cells(line).size() != cells(lines.get(0)).size()) {
                throw new IOException("in " + page + ", this line has not as many cells as its header: " + line);
            }
        }
        return lines;
    }

    private static List<String> cells(String line) {
        return Stream.of(line.substring(1, line.length() - 1).split("\\|", -1))
                .map(String::strip)
                .toList();
    }

    private static String line(List<String> cells) {
        return "|" + String.join("|", cells) + "|";
    }
}
