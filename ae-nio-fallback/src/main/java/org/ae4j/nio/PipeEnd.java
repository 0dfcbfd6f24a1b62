package org.ae4j.nio;

import java.io.IOException;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.nio.channels.Pipe;
import java.nio.channels.SelectableChannel;

/** Either end of a pipe. */
final class PipeEnd extends NonSocket {
    private PipeEnd(SelectableChannel end) throws IOException {
        super(end.configureBlocking(false));
    }

    /** Returns the read end, and then the write end. */
    static Endpoint[] open() throws IOException {
        Pipe pipe = Pipe.open();
        Sockets.Action<Endpoint[]> ends = () -> new Endpoint[] {new PipeEnd(pipe.source()), new PipeEnd(pipe.sink())};
        return Sockets.orClose(pipe.source(), () -> Sockets.orClose(pipe.sink(), ends));
    }

    @Override
    int read(ByteBuffer into) throws IOException {
        return channel instanceof Pipe.SourceChannel source ? source.read(into) : super.read(into);
    }

    @Override
    int write(ByteBuffer from) throws IOException {
        return channel instanceof Pipe.SinkChannel sink ? sink.write(from) : super.write(from);
    }

    @Override
    long write(ByteBuffer[] from, int offset, int length) throws IOException {
        return channel instanceof Pipe.SinkChannel sink
                ? sink.write(from, offset, length)
                : super.write(from, offset, length);
    }

    @Override
    SocketException noStream() {
        return new SocketException(NOT_OPEN);
    }
}
