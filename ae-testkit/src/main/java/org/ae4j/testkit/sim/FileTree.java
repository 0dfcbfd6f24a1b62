package org.ae4j.testkit.sim;

import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileSystemException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The system calls that take a path. Each refuses what Linux does, and leaves the change itself to the disk. */
final class FileTree {
    /**
     * Where a path leads.
     *
     * @param way the entries from the root on, with the dots resolved. The last may be free
     * @param dotted whether the path ends in "." or "..", and so names a directory but no entry
     */
    private record Place(
            SimPath path, List<Entry> way, @Nullable Inode inode, boolean dotted) {
        Inode existing() throws NoSuchFileException {
            if (inode == null) {
                throw new NoSuchFileException(path.toString());
            }
            return inode;
        }

        Entry entry() throws FileSystemException {
            if (way.isEmpty() || dotted) {
                throw refusal(path, "Device or resource busy");
            }
            return way.get(way.size() - 1);
        }

        Entry freeEntry() throws FileSystemException {
            if (inode != null) {
                throw new FileAlreadyExistsException(path.toString());
            }
            return entry();
        }

        boolean isFullDirectory() {
            return inode instanceof Folder folder && !folder.entries().isEmpty();
        }
    }

    private final Disk disk;

    FileTree(Disk disk) {
        this.disk = disk;
    }

    Inode get(SimPath path) throws IOException {
        return find(path).existing();
    }

    @Nullable
    Inode getIfAny(SimPath path) throws IOException {
        return find(path).inode;
    }

    List<String> list(SimPath path) throws IOException {
        if (get(path) instanceof Folder folder) {
            return disk.list(folder);
        }
        throw new NotDirectoryException(path.toString());
    }

    FileChannel open(SimPath path, OpenMode mode) throws IOException {
        Place place = find(path);
        Inode inode;
        if (mode.mustCreate() || (mode.mayCreate() && place.inode == null)) {
            inode = disk.newFile();
            disk.link(inode, place.freeEntry(), path.label());
        } else {
            inode = place.existing();
        }
        if (inode instanceof Folder && mode.writes()) {
            throw refusal(path, "Is a directory");
        }
        FileChannel channel = disk.open(inode, mode);
        if (mode.truncates()) {
            channel.truncate(0);
        }
        // As the JDK does on Unix, so that the file goes however the program ends.
        if (mode.deletes() && inode instanceof SimFile) {
            delete(path);
        }
        return channel;
    }

    /** Opens a file whose name is on the disk from now on, as are the directories that it takes. */
    FileChannel openLasting(SimPath path) throws IOException {
        SimPath part = path.getFileSystem().getPath("/");
        List<String> names = path.names();
        for (int i = 0; i < names.size(); i++) {
            part = part.resolve(path.getName(i));
            Place place = find(part);
            if (place.inode == null) {
                disk.install(i < names.size() - 1 ? disk.newFolder() : disk.newFile(), place.entry(), part.label());
            }
            disk.keep(place.way);
        }
        return open(path, OpenMode.of(READ, WRITE));
    }

    void makeDirectory(SimPath path) throws IOException {
        disk.link(disk.newFolder(), find(path).freeEntry(), path.label());
    }

    void link(SimPath path, SimPath existing) throws IOException {
        Inode inode = get(existing);
        Entry entry = find(path).freeEntry();
        if (inode instanceof Folder) {
            throw refusal(existing, "Operation not permitted");
        }
        disk.link(inode, entry, path.label());
    }

    void delete(SimPath path) throws IOException {
        Place place = find(path);
        Inode inode = place.existing();
        Entry entry = place.entry();
        if (place.isFullDirectory()) {
            throw new DirectoryNotEmptyException(path.toString());
        }
        disk.unlink(inode, entry, path.label());
    }

    void rename(SimPath source, SimPath target) throws IOException {
        Place from = find(source);
        Place to = find(target);
        Entry old = from.entry();
        Entry fresh = to.entry();
        Inode inode = from.existing();
        if (inode == to.inode) {
            return;
        }
        if (to.way.contains(old)) {
            throw refusal(source, "Invalid argument");
        }
        if (to.inode != null && to.inode.getClass() != inode.getClass()) {
            throw refusal(target, inode instanceof Folder ? "Not a directory" : "Is a directory");
        }
        if (to.isFullDirectory()) {
            throw refusal(target, "Directory not empty");
        }
        // A crash must not take a file out of one directory and then lose the directory that it went to.
        List<Entry> needed = old.folder() == fresh.folder() ? List.of() : to.way;
        disk.rename(inode, old, fresh, needed, source.label(), target.label());
    }

    private Place find(SimPath path) throws IOException {
        List<Entry> way = new ArrayList<>();
        Folder root = disk.root();
        Inode inode = root;
        boolean dotted = false;
        for (String name : path.names()) {
            if (inode == null) {
                throw new NoSuchFileException(path.toString());
            }
            if (!(inode instanceof Folder folder)) {
                throw refusal(path, "Not a directory");
            }
            dotted = name.equals(".") || name.equals("..");
            if (!dotted) {
                way.add(new Entry(folder, name));
                inode = folder.get(name);
            } else if (name.equals("..") && !way.isEmpty()) {
                inode = way.remove(way.size() - 1).folder();
            }
        }
        return new Place(path, way, inode, dotted);
    }

    private static FileSystemException refusal(SimPath path, String reason) {
        return new FileSystemException(path.toString(), null, reason);
    }
}
