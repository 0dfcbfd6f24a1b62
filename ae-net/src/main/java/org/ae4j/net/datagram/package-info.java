/** UDP sockets: what they receive into, their queues, and when those are sent. It knows no connections. */
package org.ae4j.net.datagram;
