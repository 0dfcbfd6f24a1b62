package org.ae4j.testkit.sim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.NonReadableChannelException;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** One opening of a simulated file or directory, by one run of a program. */
final class SimFileChannel extends FileChannel {
    private static final int MOST_TRANSFERRED = 8 << 20;

    private final Disk disk;
    private final Inode inode;
    private final OpenMode mode;
    private final SimProcess process;
    private final List<Lock> locks = new ArrayList<>();
    private long position;

    SimFileChannel(Disk disk, Inode inode, OpenMode mode, SimProcess process) {
        this.disk = disk;
        this.inode = inode;
        this.mode = mode;
        this.process = process;
    }

    @Override
    public int read(ByteBuffer into) throws IOException {
        int count = read(into, position);
        position += Math.max(0, count);
        return count;
    }

    @Override
    public int read(ByteBuffer into, long at) throws IOException {
        check("position", at);
        SimFile file = toRead();
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        return file.read(into, at);
    }

    @Override
    public long read(ByteBuffer[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        check();
        toRead();
        long start = position;
        for (int i = offset; i < offset + length; i++) {
            if (read(into[i]) < 0) {
                return position == start ? -1 : position - start;
            }
        }
        return position - start;
    }

    @Override
    public int write(ByteBuffer from) throws IOException {
        int count = write(from, position);
        position += count;
        return count;
    }

    @Override
    public int write(ByteBuffer from, long at) throws IOException {
        check("position", at);
        SimFile file = toWrite();
        // Linux appends whatever the position.
        int count = disk.write(file, from, mode.appends() ? file.size() : at);
        if (mode.syncs()) {
            force(false);
        }
        return count;
    }

    @Override
    public long write(ByteBuffer[] from, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, from.length);
        Gather all = new Gather(from, offset, length);
        int count = write(all.copy(Math.toIntExact(all.remaining())));
        all.skip(count);
        return count;
    }

    @Override
    public long position() throws IOException {
        check();
        return mode.appends() ? inode.size() : position;
    }

    @Override
    public FileChannel position(long to) throws IOException {
        check("position", to);
        position = to;
        return this;
    }

    @Override
    public long size() throws IOException {
        check();
        return inode.size();
    }

    @Override
    public FileChannel truncate(long size) throws IOException {
        check("size", size);
        disk.truncate(toWrite(), size);
        position = Math.min(position, size);
        return this;
    }

    @Override
    public void force(boolean metaData) throws IOException {
        check();
        disk.force(inode);
    }

    @Override
    public long transferTo(long at, long count, WritableByteChannel target) throws IOException {
        check("position", at);
        check("count", count);
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(count, Math.max(0, toRead().size() - at)));
        return read(bytes, at) > 0 ? target.write(bytes.flip()) : 0;
    }

    @Override
    public long transferFrom(ReadableByteChannel source, long at, long count) throws IOException {
        check("position", at);
        check("count", count);
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(count, MOST_TRANSFERRED));
        for (int read = at > toWrite().size() ? -1 : 1; read > 0 && bytes.hasRemaining(); ) {
            read = source.read(bytes);
        }
        for (bytes.flip(); bytes.hasRemaining(); ) {
            write(bytes, at + bytes.position());
        }
        return bytes.limit();
    }

    @Override
    public MappedByteBuffer map(MapMode how, long at, long size) {
        throw new UnsupportedOperationException(
                "a simulated file cannot be mapped: use read and write instead of FileChannel.map");
    }

    @Override
    public FileLock lock(long at, long size, boolean shared) throws IOException {
        return tryLock(at, size, shared);
    }

    @Override
    public FileLock tryLock(long at, long size, boolean shared) throws IOException {
        check();
        SimFile file = shared ? toRead() : toWrite();
        Lock lock = new Lock(file, at, size, shared);
        file.lock(lock);
        locks.add(lock);
        return lock;
    }

    /** Closes the channel of a program that has ended. */
    void abandon() {
        try {
            close();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    protected void implCloseChannel() {
        List.copyOf(locks).forEach(Lock::release);
        disk.closed(this);
    }

    private SimFile toRead() throws IOException {
        if (!mode.reads()) {
            throw new NonReadableChannelException();
        }
        if (inode instanceof SimFile file) {
            return file;
        }
        throw new IOException("Is a directory");
    }

    private SimFile toWrite() {
        if (mode.writes() && inode instanceof SimFile file) {
            return file;
        }
        throw new NonWritableChannelException();
    }

    private void check() throws ClosedChannelException {
        disk.checkThread();
        process.checkAlive();
        if (!isOpen()) {
            throw new ClosedChannelException();
        }
    }

    private void check(String what, long value) throws ClosedChannelException {
        if (value < 0) {
            throw new IllegalArgumentException("the " + what + " is negative: " + value);
        }
        check();
    }

    private final class Lock extends FileLock {
        private final SimFile file;

        Lock(SimFile file, long at, long size, boolean shared) {
            super(SimFileChannel.this, at, size, shared);
            this.file = file;
        }

        @Override
        public boolean isValid() {
            return locks.contains(this);
        }

        @Override
        public void release() {
            locks.remove(this);
            file.unlock(this);
        }
    }
}
