package org.ae4j.testkit.sim;

import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;

/** What a directory held when it was opened. */
final class Listing implements DirectoryStream<Path> {
    private final List<? extends Path> paths;
    private final Filter<? super Path> filter;
    private boolean iterated;
    private boolean closed;

    Listing(List<? extends Path> paths, Filter<? super Path> filter) {
        this.paths = paths;
        this.filter = filter;
    }

    @Override
    public Iterator<Path> iterator() {
        if (closed || iterated) {
            throw new IllegalStateException("the directory stream is closed, or has given its one iterator");
        }
        iterated = true;
        return paths.stream().map(Path.class::cast).filter(this::accepts).iterator();
    }

    @Override
    public void close() {
        closed = true;
    }

    private boolean accepts(Path path) {
        try {
            return !closed && filter.accept(path);
        } catch (IOException e) {
            throw new DirectoryIteratorException(e);
        }
    }
}
