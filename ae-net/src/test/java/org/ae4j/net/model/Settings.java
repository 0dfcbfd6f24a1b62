package org.ae4j.net.model;

import static java.net.StandardSocketOptions.SO_RCVBUF;
import static java.net.StandardSocketOptions.SO_SNDBUF;

import java.time.Duration;
import java.util.List;
import org.ae4j.net.AeConnectionOptions;

/**
 * The options of one run.
 *
 * @param unix Unix sockets in place of TCP
 * @param crowded many peers share a small total limit
 * @param large enough bytes to fill the kernel's buffers and leave a backlog
 * @param readAhead null for each side's default
 * @param idleTimeout zero for none
 */
record Settings(
        boolean unix,
        boolean crowded,
        int sendBuffer,
        int receiveBuffer,
        int large,
        int highWaterMark,
        int maxInput,
        int maxOutput,
        int maxTotal,
        Boolean readAhead,
        boolean fullDuplex,
        long idleTimeout,
        long closeTimeout,
        int maxClients,
        boolean beforeSleepProc) {
    private static final int AMPLE = 1 << 30;

    static Settings draw(Dice dice) {
        int sendBuffer = dice.pick(List.of(16, 32, 64, 192)) << 10;
        int receiveBuffer = dice.pick(List.of(4, 8, 16, 64)) << 10;
        int large = 4 * (sendBuffer + receiveBuffer);
        boolean crowded = dice.oneIn(40);
        return new Settings(
                dice.oneIn(6),
                crowded,
                sendBuffer,
                receiveBuffer,
                large,
                dice.oneIn(2) ? 64 << 10 : dice.size(large) - 1,
                dice.oneIn(4) ? dice.between(1, large / 2) : AMPLE,
                dice.oneIn(6) ? dice.between(1, 2 * large) : AMPLE,
                (crowded || dice.oneIn(5)) ? dice.between(large / 8, 4 * large) : AMPLE,
                dice.oneIn(2) ? null : dice.oneIn(2),
                dice.oneIn(4),
                dice.oneIn(2) ? dice.millis(200, 1500) : 0,
                dice.millis(300, 2000),
                dice.oneIn(4) ? dice.between(1, crowded ? 12 : 2) : AMPLE,
                dice.oneIn(2));
    }

    boolean hasTightTotal() {
        return maxTotal != AMPLE;
    }

    AeConnectionOptions toOptions() {
        AeConnectionOptions options = AeConnectionOptions.defaults()
                .withSocketOption(SO_SNDBUF, sendBuffer)
                .withSocketOption(SO_RCVBUF, receiveBuffer)
                .withHighWaterMark(highWaterMark)
                .withMaxInput(maxInput)
                .withMaxOutput(maxOutput)
                .withMaxTotal(maxTotal)
                .withFullDuplex(fullDuplex)
                .withIdleTimeout(Duration.ofNanos(idleTimeout))
                .withCloseTimeout(Duration.ofNanos(closeTimeout));
        return readAhead == null ? options : options.withReadAhead(readAhead);
    }
}
