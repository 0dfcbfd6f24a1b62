/**
 * A connection's life. Start at {@link org.ae4j.net.stream.Connection}, which drives the other parts. They own their data,
 * and none of them knows it. Nothing here knows a socket.
 */
package org.ae4j.net.stream;
