package org.ae4j;

import org.jspecify.annotations.Nullable;

/**
 * Called on the loop's thread when a descriptor is ready. It is called again on every pass for as long as the
 * descriptor stays ready, so one read for each call is enough.
 *
 * <pre>{@code
 * int socket = loop.io().connect(address);
 * ByteBuffer buffer = ByteBuffer.allocateDirect(8192);
 * loop.createFileEvent(socket, Ae.READABLE, (l, fd, data, mask) -> {
 *     try {
 *         if (l.io().read(fd, buffer.clear()) < 0) {
 *             l.io().close(fd);
 *         }
 *     } catch (IOException e) {
 *         l.io().close(fd);
 *     }
 * });
 * }</pre>
 */
@FunctionalInterface
@SuppressWarnings("exports") // Users need not have JSpecify.
public interface AeFileProc {
    /**
     * Handles the event. If it throws, the loop stops watching the directions in {@code mask} and leaves the descriptor
     * open.
     *
     * @param clientData what was last registered with the descriptor
     * @param mask the directions that are both ready and registered
     */
    void onFileEvent(AeEventLoop loop, int fd, @Nullable Object clientData, int mask);
}
