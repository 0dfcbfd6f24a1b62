package org.ae4j.benchmarks.servers;

import io.netty.bootstrap.Bootstrap;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.FixedRecvByteBufAllocator;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.socket.DatagramPacket;
import io.netty.channel.unix.DomainSocketAddress;
import java.io.IOException;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.util.List;

/** Netty's servers. One thread both accepts and serves, as in ours. */
final class NettyServers {
    private NettyServers() {}

    static void start(String kind, String transportName, SocketAddress address, List<String> settings)
            throws IOException {
        NettyTransport transport = NettyTransport.named(transportName);
        switch (kind) {
            case "echo" -> listen(transport, address, new Replier());
            case "udp" -> EpollOnly.serveDatagrams(transport, address, new DatagramEcho());
            case "copies" -> EpollOnly.serveDatagrams(transport, address, new Copies(settings).nettyHandler());
            case "segments" ->
                EpollOnly.serveDatagrams(transport, address, new Copies(settings).nettySegmentingHandler());
            default -> listen(transport, address, Handlers.of(kind, settings));
        }
    }

    private static void listen(NettyTransport transport, SocketAddress address, ChannelHandler handler) {
        ServerBootstrap server = new ServerBootstrap()
                .group(transport.newLoop())
                .option(ChannelOption.SO_BACKLOG, 4096)
                .childHandler(handler);
        for (var option : transport.childOptions().entrySet()) {
            server.childOption(option.getKey(), option.getValue());
        }
        if (address instanceof UnixDomainSocketAddress unix) {
            EpollOnly.bind(server, unix);
        } else {
            // Netty turns TCP_NODELAY on by itself.
            server.channel(transport.tcp()).bind(address).syncUninterruptibly();
        }
    }

    /** Apart, so that an echo server starts without their classes. */
    private static final class Handlers {
        static ChannelHandler of(String kind, List<String> settings) throws IOException {
            return switch (kind) {
                case "short" -> new LastEcho();
                case "redis" -> NettyInterpreter.pipeline();
                case "redis-codec" -> NettyRedis.pipeline();
                case "tls" -> new TlsEcho(settings).nettyPipeline();
                case "pool" -> new PoolEcho().nettyHandler();
                case "http1", "http2" -> Codecs.pipeline(kind, new Payload(settings.get(0)));
                case "proxy" -> NettyProxy.to(Serve.address(settings.get(0)));
                case "file" -> NettyHttp.file(new Payload(settings.get(0)));
                case "open-file" -> NettyHttp.openFile(new Payload(settings.get(0)));
                case "reply-direct", "reply-heap", "shared-direct", "shared-heap" ->
                    NettyHttp.memory(new Payload(settings.get(0)), kind);
                case "broadcast-direct", "broadcast-heap" ->
                    new NettyBroadcast(new Payload(settings.get(0)).read(kind), Integer.parseInt(settings.get(1)));
                default -> throw new IllegalArgumentException("no such server: " + kind);
            };
        }
    }

    /** Apart, so that NIO starts without the native transports' jars. */
    private static final class EpollOnly {
        static void bind(ServerBootstrap server, UnixDomainSocketAddress address) {
            server.channel(EpollServerDomainSocketChannel.class)
                    .bind(new DomainSocketAddress(address.getPath().toFile()))
                    .syncUninterruptibly();
        }

        /** With room for many datagrams in one buffer, Netty uses recvmmsg. A flush is one sendmmsg. */
        static void serveDatagrams(NettyTransport transport, SocketAddress address, ChannelHandler handler) {
            new Bootstrap()
                    .group(transport.newLoop())
                    .channel(EpollDatagramChannel.class)
                    .option(EpollChannelOption.MAX_DATAGRAM_PAYLOAD_SIZE, 2048)
                    .option(ChannelOption.RECVBUF_ALLOCATOR, new FixedRecvByteBufAllocator(64 * 1024))
                    .handler(handler)
                    .bind(address)
                    .syncUninterruptibly();
        }
    }

    @ChannelHandler.Sharable
    private static final class LastEcho extends Replier {
        @Override
        public void channelRead(ChannelHandlerContext context, Object request) {
            context.writeAndFlush(request).addListener(ChannelFutureListener.CLOSE);
        }

        @Override
        public void channelReadComplete(ChannelHandlerContext context) {}
    }

    private static final class DatagramEcho extends Replier {
        @Override
        Object reply(Object request) {
            DatagramPacket packet = (DatagramPacket) request;
            return new DatagramPacket(packet.content(), packet.sender());
        }
    }
}
