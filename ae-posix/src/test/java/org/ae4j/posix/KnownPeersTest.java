package org.ae4j.posix;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertSame;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@EnabledOnOs(OS.LINUX)
class KnownPeersTest {
    private final KnownPeers peers = new KnownPeers();
    private final ByteBuffer struct = ByteBuffer.allocate(KnownPeers.NAME_SIZE).order(ByteOrder.nativeOrder());

    @Test
    void tenThousandPeersOfBothFamiliesStayKnown() throws IOException {
        List<SocketAddress> met = new ArrayList<>();
        for (int i = 0; i < 2500; i++) {
            for (String host : List.of("127.0.0.1", "::1", "::2", "fd00::1")) {
                SocketAddress peer = new InetSocketAddress(host, 1 + i);
                met.add(thereAndBack(peer));
                assertEquals(peer, met.get(met.size() - 1));
            }
        }
        for (SocketAddress peer : met) {
            assertSame(peer, thereAndBack(peer));
        }
    }

    @Test
    void equalAddressesOnTwoLinksAreTwoPeers() throws IOException {
        assertNotEquals(
                thereAndBack(new InetSocketAddress("fe80::1%1", 1)).toString(),
                thereAndBack(new InetSocketAddress("fe80::1%2", 1)).toString());
    }

    private SocketAddress thereAndBack(SocketAddress peer) throws IOException {
        return peers.decode(struct, 0, peers.encode(peer).write(struct, 0));
    }
}
