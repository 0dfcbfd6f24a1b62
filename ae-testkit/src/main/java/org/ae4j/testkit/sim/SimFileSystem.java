package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.FileChannel;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.PathMatcher;
import java.nio.file.ProviderMismatchException;
import java.nio.file.WatchService;
import java.nio.file.attribute.UserPrincipalLookupService;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The paths of one host. Its provider does the work. */
final class SimFileSystem extends FileSystem {
    private final String host;
    private final FileTree tree;
    private final SimFileProvider provider;

    SimFileSystem(String host, Disk disk) {
        this.host = host;
        tree = new FileTree(disk);
        provider = new SimFileProvider(this, tree);
    }

    static UnsupportedOperationException lacks(String feature) {
        return new UnsupportedOperationException("a simulated file system has no " + feature);
    }

    /** As {@link org.ae4j.testkit.SimHost#openFile}. */
    FileChannel openFile(String name) {
        try {
            return tree.openLasting(getPath(name));
        } catch (IOException e) {
            throw new IllegalArgumentException("host " + host + " cannot have a file " + name + ": " + e, e);
        }
    }

    /** As {@link org.ae4j.testkit.SimHost#readFile}. */
    byte[] readFile(String name) {
        try {
            return Files.readAllBytes(getPath(name));
        } catch (IOException e) {
            throw new IllegalArgumentException("host " + host + " has no file " + name + ", only " + allFiles(), e);
        }
    }

    SimPath own(Path path) {
        if (requireNonNull(path, "path") instanceof SimPath ours && ours.getFileSystem() == this) {
            return ours;
        }
        throw new ProviderMismatchException(path + " is not a path of host " + host);
    }

    @Override
    public SimFileProvider provider() {
        return provider;
    }

    @Override
    public void close() {
        throw lacks("close: it lasts as long as its host");
    }

    @Override
    public boolean isOpen() {
        return true;
    }

    @Override
    public boolean isReadOnly() {
        return false;
    }

    @Override
    public String getSeparator() {
        return "/";
    }

    @Override
    public Iterable<Path> getRootDirectories() {
        return List.of(getPath("/"));
    }

    @Override
    public Iterable<FileStore> getFileStores() {
        throw lacks("FileStore");
    }

    @Override
    public Set<String> supportedFileAttributeViews() {
        return Set.of("basic");
    }

    @Override
    public SimPath getPath(String first, String... more) {
        StringBuilder text = new StringBuilder(first);
        for (String part : more) {
            text.append(text.isEmpty() ? "" : "/").append(requireNonNull(part));
        }
        return SimPath.parse(this, text.toString());
    }

    @Override
    public PathMatcher getPathMatcher(String syntaxAndPattern) {
        // The JDK's matcher looks only at a path's text.
        return FileSystems.getDefault().getPathMatcher(syntaxAndPattern);
    }

    @Override
    public UserPrincipalLookupService getUserPrincipalLookupService() {
        throw lacks("users");
    }

    @Override
    public WatchService newWatchService() {
        throw lacks("WatchService");
    }

    @Override
    public String toString() {
        return host;
    }

    private List<Path> allFiles() {
        try (Stream<Path> all = Files.walk(getPath(""))) {
            return all.filter(Files::isRegularFile).sorted().toList();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
