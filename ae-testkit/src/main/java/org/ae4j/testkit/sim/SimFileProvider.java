package org.ae4j.testkit.sim;

import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardCopyOption.COPY_ATTRIBUTES;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;
import static org.ae4j.testkit.sim.SimFileSystem.lacks;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.channels.AsynchronousFileChannel;
import java.nio.channels.FileChannel;
import java.nio.channels.SeekableByteChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.AccessMode;
import java.nio.file.CopyOption;
import java.nio.file.DirectoryStream;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.FileStore;
import java.nio.file.FileSystem;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.OpenOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributeView;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.FileAttribute;
import java.nio.file.attribute.FileAttributeView;
import java.nio.file.attribute.FileTime;
import java.nio.file.spi.FileSystemProvider;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;

/** Turns the calls of {@link Files} into the same system calls as the JDK does on Linux, for one host. */
final class SimFileProvider extends FileSystemProvider {
    private final SimFileSystem system;
    private final FileTree tree;

    SimFileProvider(SimFileSystem system, FileTree tree) {
        this.system = system;
        this.tree = tree;
    }

    @Override
    public String getScheme() {
        return "sim";
    }

    @Override
    public FileSystem newFileSystem(URI uri, Map<String, ?> environment) {
        throw lacks("look-up by URI");
    }

    @Override
    public FileSystem getFileSystem(URI uri) {
        throw lacks("look-up by URI");
    }

    @Override
    public Path getPath(URI uri) {
        throw lacks("look-up by URI");
    }

    @Override
    public FileChannel newFileChannel(Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes)
            throws IOException {
        refuse(attributes);
        return tree.open(system.own(path), new OpenMode(Set.copyOf(options)));
    }

    @Override
    public SeekableByteChannel newByteChannel(
            Path path, Set<? extends OpenOption> options, FileAttribute<?>... attributes) throws IOException {
        return newFileChannel(path, options, attributes);
    }

    @Override
    public AsynchronousFileChannel newAsynchronousFileChannel(
            Path path, Set<? extends OpenOption> options, ExecutorService executor, FileAttribute<?>... attributes) {
        throw lacks("AsynchronousFileChannel: use a FileChannel on the host's background executor");
    }

    @Override
    public DirectoryStream<Path> newDirectoryStream(Path directory, DirectoryStream.Filter<? super Path> filter)
            throws IOException {
        return new Listing(
                tree.list(system.own(directory)).stream()
                        .map(directory::resolve)
                        .toList(),
                filter);
    }

    @Override
    public void createDirectory(Path directory, FileAttribute<?>... attributes) throws IOException {
        refuse(attributes);
        tree.makeDirectory(system.own(directory));
    }

    @Override
    public void createLink(Path link, Path existing) throws IOException {
        tree.link(system.own(link), system.own(existing));
    }

    @Override
    public void createSymbolicLink(Path link, Path target, FileAttribute<?>... attributes) {
        throw lacks("symbolic links");
    }

    @Override
    public Path readSymbolicLink(Path link) {
        throw lacks("symbolic links");
    }

    @Override
    public void delete(Path path) throws IOException {
        tree.delete(system.own(path));
    }

    @Override
    public void copy(Path source, Path target, CopyOption... options) throws IOException {
        List<CopyOption> given = only(options, REPLACE_EXISTING, COPY_ATTRIBUTES);
        Inode original = inode(source);
        if (!makeRoom(source, target, given)) {
            return;
        }
        if (original instanceof Folder) {
            createDirectory(target);
        } else {
            try (InputStream content = newInputStream(source)) {
                Files.copy(content, target);
            }
        }
        if (given.contains(COPY_ATTRIBUTES)) {
            inode(target).setModified(original.modified());
        }
    }

    /** Unless the move is atomic, the JDK deletes the target first. A crash may then leave nothing in its place. */
    @Override
    public void move(Path source, Path target, CopyOption... options) throws IOException {
        List<CopyOption> given = only(options, REPLACE_EXISTING, ATOMIC_MOVE);
        if (given.contains(ATOMIC_MOVE) || makeRoom(source, target, given)) {
            tree.rename(system.own(source), system.own(target));
        }
    }

    @Override
    public boolean isSameFile(Path one, Path other) throws IOException {
        return one.equals(other) || (other.getFileSystem() == system && inode(one) == inode(other));
    }

    @Override
    public boolean isHidden(Path path) {
        return String.valueOf(path.getFileName()).startsWith(".");
    }

    @Override
    public FileStore getFileStore(Path path) {
        throw lacks("FileStore");
    }

    @Override
    public void checkAccess(Path path, AccessMode... modes) throws IOException {
        if (inode(path) instanceof SimFile && List.of(modes).contains(AccessMode.EXECUTE)) {
            throw new AccessDeniedException(path.toString());
        }
    }

    @Override
    public <V extends FileAttributeView> @Nullable V getFileAttributeView(
            Path path, Class<V> type, LinkOption... options) {
        return type == BasicFileAttributeView.class ? type.cast(new View(path)) : null;
    }

    @Override
    public <A extends BasicFileAttributes> A readAttributes(Path path, Class<A> type, LinkOption... options)
            throws IOException {
        if (type != BasicFileAttributes.class) {
            throw lacks(type.getSimpleName());
        }
        return type.cast(new View(path).readAttributes());
    }

    @Override
    public Map<String, Object> readAttributes(Path path, String names, LinkOption... options) throws IOException {
        return new View(path).readAttributes().named(withoutView(names));
    }

    @Override
    public void setAttribute(Path path, String name, Object value, LinkOption... options) throws IOException {
        if (!withoutView(name).equals("lastModifiedTime")) {
            throw lacks("way to set " + name);
        }
        inode(path).setModified((FileTime) value);
    }

    /** Deletes a target that may be replaced. Returns false if it is the source itself, so that nothing is to be done. */
    private boolean makeRoom(Path source, Path target, List<CopyOption> options) throws IOException {
        Inode moved = inode(source);
        Inode replaced = tree.getIfAny(system.own(target));
        if (replaced != null && replaced != moved) {
            if (!options.contains(REPLACE_EXISTING)) {
                throw new FileAlreadyExistsException(target.toString());
            }
            delete(target);
        }
        return replaced != moved;
    }

    private Inode inode(Path path) throws IOException {
        return tree.get(system.own(path));
    }

    private static List<CopyOption> only(CopyOption[] options, CopyOption... known) {
        for (CopyOption option : options) {
            if (!(option instanceof LinkOption) && !List.of(known).contains(option)) {
                throw lacks("option " + option + " for this call");
            }
        }
        return List.of(options);
    }

    private static void refuse(FileAttribute<?>[] attributes) {
        if (attributes.length > 0) {
            throw lacks("attribute " + attributes[0].name());
        }
    }

    private static String withoutView(String names) {
        int colon = names.indexOf(':');
        if (colon >= 0 && !names.startsWith("basic:")) {
            throw lacks("attribute view " + names.substring(0, colon));
        }
        return names.substring(colon + 1);
    }

    private final class View implements BasicFileAttributeView {
        private final Path path;

        View(Path path) {
            this.path = path;
        }

        @Override
        public String name() {
            return "basic";
        }

        @Override
        public Attributes readAttributes() throws IOException {
            return Attributes.of(system.toString(), inode(path));
        }

        @Override
        public void setTimes(@Nullable FileTime modified, @Nullable FileTime accessed, @Nullable FileTime created)
                throws IOException {
            Inode inode = inode(path);
            inode.setModified(modified != null ? modified : inode.modified());
        }
    }
}
