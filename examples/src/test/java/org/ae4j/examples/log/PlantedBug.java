package org.ae4j.examples.log;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Mistakes that the simulation must find.
 *
 * <p>Of 200 seeds, they fail 186, 12, 34, 8, 72, 191 and 3, in the order below. Each shrinks to three disruptions or
 * fewer.
 */
enum PlantedBug implements Build {
    NO_FORCE_OF_THE_DIRECTORY(PlantedBug.LOSS + "|the snapshot ends") {
        @Override
        public JournalFiles files(Path path) {
            return new JournalFiles(path) {
                @Override
                void forceDirectory() {}
            };
        }
    },
    /** One force after both renames looks as good as two. */
    COMPACTION_BEFORE_THAT_FORCE("the snapshot ends") {
        @Override
        public JournalFiles files(Path path) {
            return new JournalFiles(path) {
                @Override
                void replace(Path file, List<String> changes) throws IOException {
                    writeAndRename(file, changes);
                    if (file.equals(path)) {
                        forceDirectory();
                    }
                }
            };
        }
    },
    CREDIT_FOR_WRITES_DURING_A_FORCE(PlantedBug.LOSS) {
        @Override
        public Journal journal(JournalFiles files, Journal.Settings settings) throws IOException {
            return new Journal(files, settings) {
                @Override
                void onSynced(long covered) {
                    super.onSynced(changes());
                }
            };
        }
    },
    A_LEASE_THAT_IGNORES_DRIFT("still holds the lease") {
        @Override
        public Lease lease(LongSupplier clock, int members) {
            return new Lease(clock, members) {
                @Override
                long length() {
                    return PROMISE_NANOS;
                }
            };
        }
    },
    A_LEASE_THAT_NEVER_ENDS("still holds the lease|a read missed") {
        @Override
        public Lease lease(LongSupplier clock, int members) {
            return new Lease(clock, members) {
                @Override
                long length() {
                    return Long.MAX_VALUE;
                }
            };
        }
    },
    A_REPLY_BEFORE_THE_SYNC(PlantedBug.LOSS) {
        @Override
        public Journal journal(JournalFiles files, Journal.Settings settings) throws IOException {
            return new Journal(files, settings) {
                @Override
                void whenSynced(Runnable action) {
                    super.whenSynced(() -> {});
                    action.run();
                }
            };
        }
    },
    /** It has no lease either, since the promise that follows a restart would outlast most elections. */
    A_VOTE_THAT_IS_NOT_STORED("two leaders") {
        @Override
        public Lease lease(LongSupplier clock, int members) {
            return new Lease(clock, members) {
                @Override
                boolean isPromised() {
                    return false;
                }

                @Override
                long length() {
                    return 0;
                }
            };
        }

        @Override
        public Journal journal(JournalFiles files, Journal.Settings settings) throws IOException {
            return new Journal(files, settings) {
                @Override
                String ballot(int term, int vote) {
                    return super.ballot(term, NOBODY);
                }
            };
        }
    };

    private static final String LOSS = "acknowledged twice|a read missed|two leaders";

    private final String sign;

    PlantedBug(String sign) {
        this.sign = sign;
    }

    boolean explains(Throwable failure) {
        return String.valueOf(failure).matches(".*(" + sign + ").*");
    }
}
