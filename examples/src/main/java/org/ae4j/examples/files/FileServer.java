package org.ae4j.examples.files;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import org.ae4j.net.AeConnection;
import org.ae4j.net.AeHandler;

/**
 * Answers HTTP/1.1 {@code GET} and {@code HEAD} with the files of a folder. It keeps no state, so one instance serves
 * every client, on any loop.
 *
 * <p>A file that it may not read gets 403. A missing one gets 404, as does a path that leaves the folder by dots,
 * escapes or a symbolic link. After those the connection stays open. It closes after a malformed request (400), another
 * method (405), a request with a body (413), or a head of over 8 KiB (431). Files are looked up on the loop's thread,
 * so a slow disk holds up every client.
 */
public final class FileServer implements AeHandler {
    private final Folder folder;

    /** Fails unless the path is a folder. */
    public FileServer(Path folder) throws IOException {
        this.folder = new Folder(folder);
    }

    /** Takes one request. Those behind it come again at once, or when the replies so far have drained. */
    @Override
    public void onData(AeConnection c, ByteBuffer in) throws IOException {
        if (!c.isWritable()) {
            return;
        }
        try {
            Request request = Request.take(in);
            if (request != null) {
                answer(c, request);
                if (!request.keepAlive()) {
                    c.close();
                }
            }
        } catch (Refusal refusal) {
            // After a request that was not understood, nobody knows where the next one starts.
            writeError(c, refusal.status(), true, false);
            c.close();
        }
    }

    private void answer(AeConnection c, Request request) throws IOException {
        try {
            Folder.File file = folder.find(request.path());
            writeHead(c, Status.OK, file.mediaType(), file.size(), request.keepAlive());
            if (request.wantsBody()) {
                c.writeFile(file.path(), 0, file.size());
            }
        } catch (Refusal refusal) {
            writeError(c, refusal.status(), request.wantsBody(), request.keepAlive());
        }
    }

    /** No reply quotes the request, so a client's text can never become a header or a page. */
    private static void writeError(AeConnection c, Status status, boolean withBody, boolean keepAlive) {
        String body = status.line() + "\n";
        writeHead(c, status, "text/plain", body.length(), keepAlive);
        if (withBody) {
            write(c, body);
        }
    }

    private static void writeHead(AeConnection c, Status status, String mediaType, long length, boolean keepAlive) {
        write(
                c,
                "HTTP/1.1 " + status.line() + "\r\n"
                        + "Content-Type: " + mediaType + "\r\n"
                        + "Content-Length: " + length + "\r\n"
                        + "X-Content-Type-Options: nosniff\r\n"
                        + (status == Status.METHOD_NOT_ALLOWED ? "Allow: GET, HEAD\r\n" : "")
                        + (keepAlive ? "" : "Connection: close\r\n")
                        + "\r\n");
    }

    private static void write(AeConnection c, String text) {
        c.write(ByteBuffer.wrap(text.getBytes(US_ASCII)));
    }
}
