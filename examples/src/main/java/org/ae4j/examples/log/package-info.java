/**
 * A small replicated log, after Raft, whose same code runs as real processes and in the simulator. Its members never
 * change. Its state is the log itself, so a snapshot holds every committed entry, and a member that lags is sent entries.
 *
 * <p>{@code Replica} is the protocol, {@code Lease} lets its leader read alone, {@code Journal} syncs in the background, and
 * {@code JournalFiles} has the snapshot and the compaction. A client sends lines, and gets one for each:
 *
 * <pre>
 * APPEND text    OK position, once a majority has it on disk
 * READ position  VALUE text, or NONE
 * </pre>
 *
 * A replica that is not the leader, or ceases to be, answers {@code RETRY}. An append may then still take effect.
 */
package org.ae4j.examples.log;
