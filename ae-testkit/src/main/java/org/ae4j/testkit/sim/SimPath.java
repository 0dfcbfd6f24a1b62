package org.ae4j.testkit.sim;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.InvalidPathException;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.WatchEvent;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A path on a host's disk, with the syntax of Unix. It is only text, and so outlives a crash. */
final class SimPath implements Path {
    private final SimFileSystem system;
    private final boolean absolute;
    private final List<String> names;
    private final String text;

    private SimPath(SimFileSystem system, boolean absolute, List<String> names) {
        this.system = system;
        this.absolute = absolute;
        this.names = List.copyOf(names);
        text = (absolute ? "/" : "") + String.join("/", names);
    }

    static SimPath parse(SimFileSystem system, String text) {
        if (text.indexOf('\0') >= 0) {
            throw new InvalidPathException(text, "Nul character not allowed");
        }
        List<String> names =
                Arrays.stream(text.split("/")).filter(name -> !name.isEmpty()).toList();
        return new SimPath(system, text.startsWith("/"), names);
    }

    /** The names from the root, which is also the working directory. The empty path has none. */
    List<String> names() {
        return names;
    }

    /** How the trace shows it. */
    String label() {
        return names.isEmpty() ? "/" : String.join("/", names);
    }

    @Override
    public SimFileSystem getFileSystem() {
        return system;
    }

    @Override
    public boolean isAbsolute() {
        return absolute;
    }

    @Override
    public @Nullable Path getRoot() {
        return absolute ? with(true, List.of()) : null;
    }

    @Override
    public @Nullable Path getFileName() {
        return getNameCount() == 0 ? null : getName(getNameCount() - 1);
    }

    @Override
    public @Nullable Path getParent() {
        return names.size() > (absolute ? 0 : 1) ? with(absolute, names.subList(0, names.size() - 1)) : null;
    }

    @Override
    public int getNameCount() {
        return text.isEmpty() ? 1 : names.size();
    }

    @Override
    public Path getName(int index) {
        return subpath(index, index + 1);
    }

    @Override
    public Path subpath(int begin, int end) {
        if (begin < 0 || begin >= end || end > getNameCount()) {
            throw new IllegalArgumentException("'" + this + "' has no names from " + begin + " to " + end);
        }
        return text.isEmpty() ? this : with(false, names.subList(begin, end));
    }

    @Override
    public boolean startsWith(Path other) {
        return requireNonNull(other) instanceof SimPath start
                && start.system == system
                && start.absolute == absolute
                && (start.text.isEmpty() ? text.isEmpty() : sharedNames(start) == start.names.size());
    }

    @Override
    public boolean endsWith(Path other) {
        if (!(requireNonNull(other) instanceof SimPath end) || end.absolute || end.text.isEmpty()) {
            return equals(other);
        }
        int extra = names.size() - end.names.size();
        return extra >= 0 && subpath(extra, names.size()).equals(end);
    }

    @Override
    public SimPath normalize() {
        List<String> kept = new ArrayList<>();
        for (String name : names) {
            boolean up = name.equals("..");
            if (up && !kept.isEmpty() && !kept.get(kept.size() - 1).equals("..")) {
                kept.remove(kept.size() - 1);
            } else if (!name.equals(".") && !(up && absolute)) {
                kept.add(name);
            }
        }
        return with(absolute, kept);
    }

    @Override
    public SimPath resolve(Path other) {
        SimPath rest = system.own(other);
        List<String> both = new ArrayList<>(names);
        both.addAll(rest.names);
        return rest.absolute ? rest : with(absolute, both);
    }

    @Override
    public Path relativize(Path other) {
        if (system.own(other).absolute != absolute) {
            throw new IllegalArgumentException("only one of '" + this + "' and '" + other + "' is absolute");
        }
        if (text.isEmpty()) {
            return other;
        }
        SimPath from = normalize();
        SimPath to = system.own(other).normalize();
        int shared = from.sharedNames(to);
        if (from.names.lastIndexOf("..") >= shared) {
            throw new IllegalArgumentException("no relative path leads from '" + this + "' to '" + other + "'");
        }
        List<String> way = new ArrayList<>(Collections.nCopies(from.names.size() - shared, ".."));
        way.addAll(to.names.subList(shared, to.names.size()));
        return with(false, way);
    }

    @Override
    public URI toUri() {
        try {
            return new URI(system.provider().getScheme(), system.toString(), toAbsolutePath().text, null, null);
        } catch (URISyntaxException e) {
            throw new IllegalStateException("a host's name and an absolute path make a URI", e);
        }
    }

    @Override
    public SimPath toAbsolutePath() {
        return with(true, names);
    }

    @Override
    public Path toRealPath(LinkOption... options) throws IOException {
        system.provider().checkAccess(this);
        return toAbsolutePath().normalize();
    }

    @Override
    public File toFile() {
        throw SimFileSystem.lacks("java.io.File, which Path.toFile returns");
    }

    @Override
    public WatchKey register(WatchService watcher, WatchEvent.Kind<?>[] events, WatchEvent.Modifier... modifiers) {
        throw SimFileSystem.lacks("WatchService");
    }

    @Override
    public int compareTo(Path other) {
        return text.compareTo(((SimPath) other).text);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SimPath path && path.system == system && path.text.equals(text);
    }

    /** It leaves out the file system's identity, so that a hash table of paths has the same order in every run. */
    @Override
    public int hashCode() {
        return text.hashCode();
    }

    @Override
    public String toString() {
        return text;
    }

    private int sharedNames(SimPath other) {
        int first = Arrays.mismatch(names.toArray(), other.names.toArray());
        return first < 0 ? names.size() : first;
    }

    private SimPath with(boolean isAbsolute, List<String> newNames) {
        return new SimPath(system, isAbsolute, newNames);
    }
}
