/** Blocking streams over a connection. They use a connection as any handler does, and know nothing of its parts. */
package org.ae4j.net.blocking;
