package org.ae4j.testkit.sim;

import java.io.IOException;
import java.nio.ByteBuffer;

/** An end of a connection or of a pipe. The results are those of {@link org.ae4j.AeIo}. */
interface ByteStream extends Endpoint {
    int read(ByteBuffer into) throws IOException;

    int write(ByteBuffer from) throws IOException;
}
