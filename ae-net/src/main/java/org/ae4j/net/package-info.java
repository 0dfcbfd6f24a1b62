/**
 * Servers, clients and buffered connections on an event loop.
 *
 * <p>{@link org.ae4j.net.AeServer} accepts connections, and {@link org.ae4j.net.AeClient} opens them. A connection's
 * input goes to an {@link org.ae4j.net.AeHandler}, which answers through the {@link org.ae4j.net.AeConnection}. {@link
 * org.ae4j.net.AeConnectionOptions} sets limits, time-outs and {@linkplain org.ae4j.net.AeTls TLS}, and {@link
 * org.ae4j.net.AeLoopGroup} spreads connections over several cores.
 *
 * <p>A connection belongs to one loop, and only that loop's thread may use it. No argument may be null, unless it is
 * marked {@code @Nullable}.
 */
package org.ae4j.net;
