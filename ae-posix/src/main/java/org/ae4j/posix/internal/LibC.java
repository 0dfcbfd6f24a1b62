package org.ae4j.posix.internal;

import jnr.ffi.annotations.Variadic;

/** The C functions behind {@code AeIo}. Every pointer is a {@code long}. Any thread may call them. */
public interface LibC {
    int socket(int family, int type, int protocol);

    int socketpair(int family, int type, int protocol, long fds);

    int pipe(long fds);

    int pipe2(long fds, int flags);

    int bind(int fd, long address, int length);

    int listen(int fd, int backlog);

    int accept(int fd, long address, long length);

    int accept4(int fd, long address, long length, int flags);

    int connect(int fd, long address, int length);

    int shutdown(int fd, int how);

    int close(int fd);

    long read(int fd, long buffer, long count);

    long write(int fd, long buffer, long count);

    long writev(int fd, long vectors, int count);

    long sendmsg(int fd, long message, int flags);

    long recvfrom(int fd, long buffer, long count, int flags, long address, long length);

    long sendto(int fd, long buffer, long count, int flags, long address, int length);

    int getsockname(int fd, long address, long length);

    int getpeername(int fd, long address, long length);

    int getsockopt(int fd, int level, int name, long value, long length);

    int setsockopt(int fd, int level, int name, long value, int length);

    int poll(long fds, long count, int millis);

    int fcntl(int fd, int command, int argument);

    long strerror(int errno);

    int getpwuid_r(int uid, long entry, long text, long textSize, long result);

    int getgrgid_r(int gid, long entry, long text, long textSize, long result);

    /** Only macOS and the BSDs have it. */
    int getpeereid(int fd, long uid, long gid);

    // The rest are called on Linux only, and ioctl on FreeBSD too. There a variadic function takes integers as any
    // other does.

    int ioctl(int fd, long request, long argument);

    int open(long path, int flags, int mode);

    int memfd_create(long name, int flags);

    int recvmmsg(int fd, long messages, int count, int flags, long timeout);

    int sendmmsg(int fd, long messages, int count, int flags);

    long pread(int fd, long buffer, long count, long position);

    long sendfile(int to, int from, long position, long count);

    long splice(int from, long fromPosition, int to, long toPosition, long count, int flags);

    /** Apple's arm64 alone passes variadic integers differently. Elsewhere saying so would only slow start-up. */
    interface Apple extends LibC {
        @Override
        @Variadic(fixedCount = 2)
        int fcntl(int fd, int command, int argument);
    }
}
