package org.ae4j.posix;

import static org.ae4j.posix.Abi.ERANGE;
import static org.ae4j.posix.Abi.OS;
import static org.ae4j.posix.Abi.SOL_SOCKET;
import static org.ae4j.posix.Abi.SO_PEERCRED;

import com.kenai.jffi.MemoryIO;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.attribute.UserPrincipalLookupService;
import jdk.net.UnixDomainPrincipal;
import org.ae4j.posix.internal.LibC;

/** Who is at the other end of a Unix socket. Only this class needs the module jdk.net, which may be absent. */
final class PeerCredentials {
    private static final String OPERATION = "getOption SO_PEERCRED";

    /** The layout of Linux's {@code struct ucred}, which the other systems' answers are given too. */
    private static final int UID = 4, GID = 8, UCRED_SIZE = 12;

    /** A look-up's memory holds a pointer to its result, a {@code passwd} or a {@code group}, and then their text. */
    private static final int ENTRY = 8, TEXT = 128;

    private static final Scratch MEMORY = new Scratch();

    /** {@code getpwuid_r} or {@code getgrgid_r}. */
    private interface LookUp {
        int find(int id, long entry, long text, long textSize, long result);
    }

    private PeerCredentials() {}

    static Object of(LibC c, int fd) throws IOException {
        if (OS == Os.ILLUMOS) {
            throw new UnsupportedOperationException("this system lacks the socket option SO_PEERCRED");
        }
        NativeBuffer ucred = MEMORY.atLeast(UCRED_SIZE + Integer.BYTES);
        ucred.bytes().putInt(UCRED_SIZE, UCRED_SIZE);
        long at = ucred.address();
        Descriptors.check(
                OPERATION,
                OS == Os.LINUX
                        ? c.getsockopt(fd, SOL_SOCKET, SO_PEERCRED, at, at + UCRED_SIZE)
                        : c.getpeereid(fd, at + UID, at + GID));
        int uid = ucred.bytes().getInt(UID);
        int gid = ucred.bytes().getInt(GID);
        // Only the JDK's own principals equal those of a file, and it makes them from names alone.
        UserPrincipalLookupService principals = FileSystems.getDefault().getUserPrincipalLookupService();
        return new UnixDomainPrincipal(
                principals.lookupPrincipalByName(name(uid, c::getpwuid_r)),
                principals.lookupPrincipalByGroupName(name(gid, c::getgrgid_r)));
    }

    /** As in the JDK, an id that has no name is called by its number. */
    private static String name(int id, LookUp lookUp) {
        for (int textSize = 1024; ; textSize *= 2) {
            NativeBuffer memory = MEMORY.atLeast(TEXT + textSize);
            long at = memory.address();
            int errno = lookUp.find(id, at + ENTRY, at + TEXT, textSize, at);
            if (errno == 0 && memory.bytes().getLong(0) != 0) {
                // Both structs start with the name.
                long name = memory.bytes().getLong(ENTRY);
                return new String(MemoryIO.getInstance().getZeroTerminatedByteArray(name), SocketAddresses.FILE_NAMES);
            }
            if (errno != ERANGE) {
                return Integer.toString(id);
            }
        }
    }
}
