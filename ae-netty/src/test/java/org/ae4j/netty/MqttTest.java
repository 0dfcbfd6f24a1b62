package org.ae4j.netty;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.mqtt.MqttConnectReturnCode;
import io.netty.handler.codec.mqtt.MqttDecoder;
import io.netty.handler.codec.mqtt.MqttEncoder;
import io.netty.handler.codec.mqtt.MqttMessage;
import io.netty.handler.codec.mqtt.MqttMessageBuilders;
import io.netty.handler.codec.mqtt.MqttMessageType;
import io.netty.handler.codec.mqtt.MqttPublishMessage;
import java.io.File;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Stream;
import org.ae4j.net.AeLoopGroup;
import org.ae4j.net.AeServer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Netty's MQTT codec against Mosquitto's client, which exits with 0 only if its message was acknowledged. */
@SuppressWarnings("FutureReturnValueIgnored")
class MqttTest {
    private final BlockingQueue<String> published = new LinkedBlockingQueue<>();

    @ParameterizedTest
    @ValueSource(strings = {"mqttv311", "mqttv5"})
    void mosquittoPublishes(String version) throws Exception {
        assumeTrue(
                Stream.of(System.getenv("PATH").split(File.pathSeparator))
                        .anyMatch(path -> new File(path, "mosquitto_pub").canExecute()),
                "mosquitto_pub is not installed");
        try (AeLoopGroup group = AeLoopGroup.start(1)) {
            AeServer server = AeServer.builder(group)
                    .listen(
                            new InetSocketAddress(InetAddress.getLoopbackAddress(), 0),
                            () -> AeNetty.handler(new ChannelInitializer<>() {
                                @Override
                                protected void initChannel(Channel channel) {
                                    channel.pipeline()
                                            .addLast(new MqttDecoder(1 << 20), MqttEncoder.INSTANCE, new Broker());
                                }
                            }));
            String payload = "21.5 ".repeat(20_000);
            String port = "" + ((InetSocketAddress) server.address()).getPort();
            Process client = new ProcessBuilder(
                            "mosquitto_pub",
                            "-h",
                            InetAddress.getLoopbackAddress().getHostAddress(),
                            "-p",
                            port,
                            "-V",
                            version,
                            "-q",
                            "1",
                            "-t",
                            "room",
                            "-m",
                            payload)
                    .redirectErrorStream(true)
                    .start();
            try {
                assertTrue(client.waitFor(60, SECONDS));
                assertEquals(
                        0,
                        client.exitValue(),
                        new String(client.getInputStream().readAllBytes(), UTF_8));
                assertEquals("room: " + payload, published.poll());
            } finally {
                client.destroyForcibly();
            }
        }
    }

    private final class Broker extends SimpleChannelInboundHandler<MqttMessage> {
        @Override
        protected void channelRead0(ChannelHandlerContext ctx, MqttMessage message) {
            if (message instanceof MqttPublishMessage publish) {
                published.add(publish.variableHeader().topicName() + ": "
                        + publish.payload().toString(UTF_8));
                ctx.writeAndFlush(MqttMessageBuilders.pubAck()
                        .packetId(publish.variableHeader().packetId())
                        .build());
            } else if (message.fixedHeader().messageType() == MqttMessageType.CONNECT) {
                ctx.writeAndFlush(MqttMessageBuilders.connAck()
                        .returnCode(MqttConnectReturnCode.CONNECTION_ACCEPTED)
                        .build());
            }
        }
    }
}
