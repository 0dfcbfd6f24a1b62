/** Netty's pipelines and bootstraps on ae4j's loops. Start at {@link org.ae4j.netty.AeNetty}. */
package org.ae4j.netty;
