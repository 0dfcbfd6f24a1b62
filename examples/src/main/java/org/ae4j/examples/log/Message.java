package org.ae4j.examples.log;

/**
 * What one replica tells another, as one line. Any may be lost, repeated or late.
 *
 * @param index with {@code indexTerm}, an entry of the sender's log
 * @param commit the last entry that the sender knows a majority to have
 * @param sentAt the leader's time, in a {@code COPY} and in the {@code COPIED} that answers it
 * @param entry the one that follows {@code index}, for a {@code COPY}
 */
record Message(Kind kind, int from, int term, int index, int indexTerm, int commit, long sentAt, Journal.Entry entry) {
    static final String PREFIX = "PEER";
    static final Journal.Entry NO_ENTRY = new Journal.Entry(0, "");

    enum Kind {
        /** A candidate, whose log ends at the index, asks for a vote. */
        ELECT,
        VOTE,
        /** The leader sends the entry that follows the index, or none as a heartbeat. */
        COPY,
        /** The follower's log is the leader's up to the index. */
        COPIED,
        /** The follower lacks the entry that was named, and wants those after the index. */
        BEHIND
    }

    /** Reads what follows the prefix, or throws an {@link IllegalArgumentException}. */
    static Message parse(String text) {
        String[] words = text.split(" ", 9);
        if (words.length < 9) {
            throw new IllegalArgumentException("a replica's message has nine parts");
        }
        return new Message(
                Kind.valueOf(words[0]),
                number(words[1]),
                number(words[2]),
                number(words[3]),
                number(words[4]),
                number(words[5]),
                Long.parseLong(words[6]),
                new Journal.Entry(number(words[7]), words[8]));
    }

    static int number(String word) {
        int number = Integer.parseInt(word);
        if (number < 0) {
            throw new IllegalArgumentException("a negative number: " + word);
        }
        return number;
    }

    String line() {
        return PREFIX + " " + kind + " " + from + " " + term + " " + index + " " + indexTerm + " " + commit + " "
                + sentAt + " " + entry.term() + " " + entry.text();
    }
}
