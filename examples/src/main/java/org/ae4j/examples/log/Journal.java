package org.ae4j.examples.log;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.CRC32;

/**
 * What a replica must not forget: its term, its vote and its entries. The file has a line for each change, behind a
 * checksum, and is only ever appended to. A change is safe once {@link #sync} has returned.
 */
class Journal {
    static final int NOBODY = -1;

    /** An entry with no text is the protocol's own, and no part of the log that clients see. */
    record Entry(int term, String text) {}

    private final FileChannel file;
    /** Entry 0 is a placeholder, so that even empty logs have an entry on which all replicas agree. */
    private final List<Entry> entries = new ArrayList<>(List.of(new Entry(0, "")));

    private final StringBuilder unsynced = new StringBuilder();
    private int term;
    private int vote = NOBODY;

    /** Recovers every line before the first that a crash has damaged. That line cannot have been synced. */
    Journal(FileChannel file) throws IOException {
        this.file = file;
        String content = new String(Channels.newInputStream(file).readAllBytes(), ISO_8859_1);
        int whole = 0;
        for (int end; (end = content.indexOf('\n', whole)) >= 0; whole = end + 1) {
            String line = content.substring(whole, end + 1);
            String change = line.substring(line.indexOf(' ') + 1, line.length() - 1);
            if (!line.equals(withChecksum(change))) {
                break;
            }
            apply(change);
        }
        // After a failed force, data can be readable without being on the disk. Only writing it again puts it there.
        file.truncate(whole).position(0);
        unsynced.append(content, 0, whole);
        sync();
    }

    final int term() {
        return term;
    }

    final int vote() {
        return vote;
    }

    final int last() {
        return entries.size() - 1;
    }

    final Entry entry(int index) {
        return entries.get(index);
    }

    final void setBallot(int term, int vote) {
        store(ballot(term, vote));
        this.vote = vote;
    }

    /** Puts an entry at this index, and discards the entries from there on. */
    final void put(int index, Entry entry) {
        store("entry " + index + " " + entry.term + " " + entry.text);
    }

    /** If it throws, the replica must stop: a second try could succeed without having stored anything. */
    final void sync() throws IOException {
        if (!unsynced.isEmpty()) {
            ByteBuffer bytes = ByteBuffer.wrap(unsynced.toString().getBytes(ISO_8859_1));
            while (bytes.hasRemaining()) {
                file.write(bytes);
            }
            file.force(false);
            unsynced.setLength(0);
        }
    }

    /** The line that stores a term and a vote. */
    String ballot(int term, int vote) {
        return "ballot " + term + " " + vote;
    }

    private void store(String change) {
        apply(change);
        unsynced.append(withChecksum(change));
    }

    private void apply(String change) {
        String[] words = change.split(" ", 4);
        int first = Integer.parseInt(words[1]);
        int second = Integer.parseInt(words[2]);
        if (words[0].equals("ballot")) {
            term = first;
            vote = second;
        } else {
            entries.subList(first, entries.size()).clear();
            entries.add(new Entry(second, words[3]));
        }
    }

    private static String withChecksum(String change) {
        CRC32 sum = new CRC32();
        sum.update(change.getBytes(ISO_8859_1));
        return Long.toHexString(sum.getValue()) + " " + change + "\n";
    }
}
