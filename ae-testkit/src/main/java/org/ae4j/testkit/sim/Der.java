package org.ae4j.testkit.sim;

import java.io.ByteArrayOutputStream;

/** Enough of ASN.1's encoding to write a certificate, for which the JDK has no public API. */
final class Der {
    private static final int SEQUENCE = 0x30;

    private Der() {}

    static byte[] sequence(byte[]... parts) {
        return tagged(SEQUENCE, parts);
    }

    /** A tag, a length, and the parts, which must come to less than 64 KiB. */
    static byte[] tagged(int tag, byte[]... parts) {
        ByteArrayOutputStream content = new ByteArrayOutputStream();
        for (byte[] part : parts) {
            content.writeBytes(part);
        }
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(tag);
        if (content.size() > 0xFF) {
            out.write(0x82);
            out.write(content.size() >> 8);
        } else if (content.size() > 0x7F) {
            out.write(0x81);
        }
        out.write(content.size());
        out.writeBytes(content.toByteArray());
        return out.toByteArray();
    }
}
