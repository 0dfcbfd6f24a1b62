package org.ae4j.posix;

import static org.ae4j.posix.Abi.EADDRINUSE;
import static org.ae4j.posix.Abi.EADDRNOTAVAIL;
import static org.ae4j.posix.Abi.EAGAIN;
import static org.ae4j.posix.Abi.ECONNREFUSED;
import static org.ae4j.posix.Abi.EHOSTUNREACH;
import static org.ae4j.posix.Abi.ENOTCONN;
import static org.ae4j.posix.Abi.ETIMEDOUT;

import com.kenai.jffi.LastError;
import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.net.BindException;
import java.net.ConnectException;
import java.net.NoRouteToHostException;
import java.net.SocketException;
import java.nio.charset.Charset;

/** Turns C's {@code errno} into the JDK's exceptions. The numbers are in {@link Abi}. Any thread may call it. */
public final class Errno {
    private Errno() {}

    /** What this thread's last native call set. Read it right after a failure, before any other native call. */
    public static int last() {
        return LastError.getInstance().get();
    }

    /** Returns a call's result, or throws {@link #last} if it is negative. */
    public static int check(String operation, int result) throws IOException {
        if (result < 0) {
            throw exception(operation, last());
        }
        return result;
    }

    /** An exception such as "epoll_ctl: Bad file descriptor". */
    public static IOException exception(String operation, int errno) {
        return new IOException(message(operation, errno));
    }

    static SocketException socketException(String operation, int errno) {
        String message = message(operation, errno);
        if (errno == EADDRINUSE || errno == EADDRNOTAVAIL) {
            return new BindException(message);
        }
        return errno == EHOSTUNREACH ? new NoRouteToHostException(message) : new SocketException(message);
    }

    /** Returns 0, the count of a call that would block, or throws if the errno says anything else. */
    static int wouldBlock(String operation, int errno) throws SocketException {
        if (errno != EAGAIN) {
            throw socketException(operation, errno);
        }
        return 0;
    }

    static SocketException connectException(String operation, int errno) {
        boolean nobodyThere = errno == ECONNREFUSED || errno == ETIMEDOUT || errno == ENOTCONN;
        return nobodyThere ? new ConnectException(message(operation, errno)) : socketException(operation, errno);
    }

    static String message(String operation, int errno) {
        try {
            // The text is decoded here, since a binding that returns a String is slow to make.
            byte[] text = MemoryIO.getInstance()
                    .getZeroTerminatedByteArray(PosixIo.LIBC.get().strerror(errno));
            return operation + ": " + new String(text, Charset.defaultCharset());
        } catch (IOException e) {
            return operation + ": errno " + errno;
        }
    }
}
