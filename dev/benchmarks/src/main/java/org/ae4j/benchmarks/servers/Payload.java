package org.ae4j.benchmarks.servers;

import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;

/** The file that a server sends, and the least HTTP that carries it. Ours and Netty's do the same little parsing. */
record Payload(Path file) {
    /** The last four bytes of a request. The load sends one at a time. */
    static final int END_OF_REQUEST = 0x0d0a0d0a;

    /** The first byte of a small request, which is echoed. */
    static final byte PROBE = '!';

    Payload(String file) {
        this(Path.of(file));
    }

    long size() throws IOException {
        return Files.size(file);
    }

    ByteBuffer head() throws IOException {
        return direct(("HTTP/1.1 200 OK\r\nContent-Length: " + size() + "\r\n\r\n").getBytes(US_ASCII));
    }

    /** The whole file, on the heap if the server's kind says so. */
    ByteBuffer read(String kind) throws IOException {
        byte[] bytes = Files.readAllBytes(file);
        return kind.endsWith("heap") ? ByteBuffer.wrap(bytes) : direct(bytes);
    }

    private static ByteBuffer direct(byte[] bytes) {
        return ByteBuffer.allocateDirect(bytes.length).put(bytes).flip();
    }
}
