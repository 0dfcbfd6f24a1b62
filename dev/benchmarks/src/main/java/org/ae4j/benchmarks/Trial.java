package org.ae4j.benchmarks;

import java.io.IOException;
import java.util.Map;

/** One measurement of one contender. */
interface Trial {
    /** What it throws is the reason that the tables show for a contender that cannot run. */
    Map<Metric, Double> run(Lab lab, double seconds) throws IOException, InterruptedException;
}
