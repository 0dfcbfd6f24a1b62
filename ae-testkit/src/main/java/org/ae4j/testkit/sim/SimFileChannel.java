package org.ae4j.testkit.sim;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.MappedByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.channels.OverlappingFileLockException;
import java.nio.channels.ReadableByteChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** One opening of a simulated file, by one run of a program. */
final class SimFileChannel extends FileChannel {
    private static final int MOST_TRANSFERRED = 8 << 20;

    private final Disk disk;
    private final SimFile file;
    private final SimProcess process;
    private long position;
    private @Nullable Lock lock;

    SimFileChannel(Disk disk, SimFile file, SimProcess process) {
        this.disk = disk;
        this.file = file;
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
        if (into.isReadOnly()) {
            throw new IllegalArgumentException("the buffer is read-only");
        }
        return file.read(into, at);
    }

    @Override
    public long read(ByteBuffer[] into, int offset, int length) throws IOException {
        Objects.checkFromIndexSize(offset, length, into.length);
        check();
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
        return disk.write(file, from, at);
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
        return position;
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
        return file.size();
    }

    @Override
    public FileChannel truncate(long size) throws IOException {
        check("size", size);
        disk.truncate(file, size);
        position = Math.min(position, size);
        return this;
    }

    @Override
    public void force(boolean metaData) throws IOException {
        check();
        disk.force(file, process);
    }

    @Override
    public long transferTo(long at, long count, WritableByteChannel target) throws IOException {
        check("position", at);
        check("count", count);
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(count, Math.max(0, file.size() - at)));
        return read(bytes, at) > 0 ? target.write(bytes.flip()) : 0;
    }

    @Override
    public long transferFrom(ReadableByteChannel source, long at, long count) throws IOException {
        check("position", at);
        check("count", count);
        ByteBuffer bytes = ByteBuffer.allocate((int) Math.min(count, MOST_TRANSFERRED));
        for (int read = at > file.size() ? -1 : 1; read > 0 && bytes.hasRemaining(); ) {
            read = source.read(bytes);
        }
        for (bytes.flip(); bytes.hasRemaining(); ) {
            write(bytes, at + bytes.position());
        }
        return bytes.limit();
    }

    @Override
    public MappedByteBuffer map(MapMode mode, long at, long size) {
        throw new UnsupportedOperationException("a simulated file cannot be mapped: use read and write");
    }

    @Override
    public FileLock lock(long at, long size, boolean shared) throws IOException {
        return tryLock(at, size, shared);
    }

    /**
     * A host has one process, so a lock can conflict only with that process's own. Any two locks on a file count as
     * overlapping.
     */
    @Override
    public FileLock tryLock(long at, long size, boolean shared) throws IOException {
        check();
        if (file.isLocked()) {
            throw new OverlappingFileLockException();
        }
        lock = new Lock(at, size, shared);
        file.setLocked(true);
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
        if (lock != null) {
            lock.release();
        }
        disk.closed(this);
    }

    private void check() throws ClosedChannelException {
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
        Lock(long at, long size, boolean shared) {
            super(SimFileChannel.this, at, size, shared);
        }

        @Override
        public boolean isValid() {
            return lock == this;
        }

        @Override
        public void release() {
            if (isValid()) {
                lock = null;
                file.setLocked(false);
            }
        }
    }
}
