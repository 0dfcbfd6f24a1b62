package org.ae4j.examples.resp;

import java.net.ProtocolException;

/**
 * Finds one client's requests. The bytes of a partial request stay with the connection, and all that is kept here is
 * how far they have been checked. So an announced length allocates nothing, and time is in proportion to size.
 */
final class Parser {
    static final int INCOMPLETE = -1;
    static final int MAX_LINE = 64 << 10;
    static final int MAX_BULK = 512 << 20;

    /** The longest argument that the heap has room for. */
    private final int room;

    // How far a partial request has got. The offsets count from its start, since its bytes may move.
    private int checked;
    private int searched;
    private int announced;
    private int arrived;

    Parser(int room) {
        this.room = room;
    }

    /**
     * Parses the request that starts at {@code start}. It may turn out to have no arguments.
     *
     * @return where it ends, or {@link #INCOMPLETE}: then call again with the same bytes and more
     */
    int parse(byte[] bytes, int start, int end, Request into) throws ProtocolException {
        int next = bytes[start] == '*' ? array(bytes, start, end, into) : inline(bytes, start, end, into);
        if (next != INCOMPLETE) {
            searched = 0;
        }
        return next;
    }

    private int inline(byte[] bytes, int start, int end, Request into) throws ProtocolException {
        int lf = find('\n', bytes, start, start, end, "too big inline request");
        if (lf == INCOMPLETE) {
            return INCOMPLETE;
        }
        InlineRequest.split(bytes, start, lf > start && bytes[lf - 1] == '\r' ? lf - 1 : lf, into);
        return lf + 1;
    }

    private int array(byte[] bytes, int start, int end, Request into) throws ProtocolException {
        boolean resumed = checked > 0;
        int at = start + checked;
        int count = announced;
        int index = resumed ? arrived : 0;
        if (!resumed) {
            count = shortLength(bytes, at, end);
            int cr = count >= 0
                    ? at + (count < 10 ? 2 : 3)
                    : header(bytes, start, at, end, "too big mbulk count string");
            if (cr == INCOMPLETE) {
                return INCOMPLETE;
            }
            if (count < 0) {
                count = (int) Math.max(0, length(bytes, at, cr, Long.MIN_VALUE, Integer.MAX_VALUE, "multibulk"));
            }
            at = cr + 2;
        }
        for (; index < count; index++) {
            int next = bulk(bytes, start, at, end, index, into);
            if (next == INCOMPLETE) {
                checked = at - start;
                announced = count;
                arrived = index;
                return INCOMPLETE;
            }
            at = next;
        }
        if (resumed || count > into.capacity()) {
            // The request came in parts, so not all its offsets were kept. Now that it is whole, parsing it again finds
            // them.
            checked = 0;
            searched = 0;
            into.reserve(count);
            return array(bytes, start, end, into);
        }
        into.bytes = bytes;
        into.count = count;
        return at;
    }

    private int bulk(byte[] bytes, int start, int at, int end, int index, Request into) throws ProtocolException {
        int length = shortLength(bytes, at, end);
        int cr = length >= 0 ? at + (length < 10 ? 2 : 3) : header(bytes, start, at, end, "too big bulk count string");
        if (cr == INCOMPLETE) {
            return INCOMPLETE;
        }
        if (bytes[at] != '$') {
            throw new ProtocolException("expected '$', got '" + (char) (bytes[at] & 0xff) + "'");
        }
        if (length < 0) {
            length = (int) length(bytes, at, cr, 0, MAX_BULK, "bulk");
        }
        if (length > room) {
            throw new ProtocolException("invalid bulk length: the server's heap allows at most " + room + " bytes");
        }
        // An argument's offsets take eight bytes, which is more than an empty one takes to send.
        if (index >= room / 8) {
            throw new ProtocolException("too many arguments: the server's heap allows at most " + room / 8);
        }
        // Like Redis, we skip the byte after a CR and the two after a value without a look at them.
        int from = cr + 2;
        if (end - from < length + 2) {
            return INCOMPLETE;
        }
        if (index < into.capacity()) {
            into.set(index, from, from + length);
        }
        return from + length + 2;
    }

    /** The length in a whole header of one or two digits, as most are, found with no loop; otherwise -1. */
    private static int shortLength(byte[] bytes, int line, int end) {
        int first = end - line < 5 ? -1 : bytes[line + 1] - '0';
        if (first < 0 || first > 9) {
            return -1;
        }
        if (bytes[line + 2] == '\r') {
            return first;
        }
        int second = bytes[line + 2] - '0';
        return first > 0 && second >= 0 && second <= 9 && bytes[line + 3] == '\r' ? 10 * first + second : -1;
    }

    /** Finds a header's CR, once the byte after it has come too. */
    private int header(byte[] bytes, int start, int line, int end, String tooBig) throws ProtocolException {
        int cr = find('\r', bytes, start, line, end, tooBig);
        return cr + 1 == end ? INCOMPLETE : cr;
    }

    /** Finds the end of the line that begins at {@code line}. Redis sees no end beyond a NUL, so neither do we. */
    private int find(char mark, byte[] bytes, int start, int line, int end, String tooBig) throws ProtocolException {
        int stop = Math.min(end, line + MAX_LINE + 1);
        int at = Math.max(line, start + searched);
        for (; at < stop && bytes[at] != 0; at++) {
            if (bytes[at] == mark) {
                return at;
            }
        }
        if (end - line > MAX_LINE) {
            throw new ProtocolException(tooBig);
        }
        searched = at - start;
        return INCOMPLETE;
    }

    private static long length(byte[] bytes, int line, int cr, long least, long most, String kind)
            throws ProtocolException {
        try {
            long length = Decimal.parse(bytes, line + 1, cr);
            if (length >= least && length <= most) {
                return length;
            }
        } catch (NumberFormatException e) {
            // This gets the same error as a number that is out of range.
        }
        throw new ProtocolException("invalid " + kind + " length");
    }
}
