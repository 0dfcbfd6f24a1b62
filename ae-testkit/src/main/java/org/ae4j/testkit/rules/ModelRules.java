package org.ae4j.testkit.rules;

import java.io.IOException;
import java.util.Random;
import org.junit.jupiter.api.Test;

/** Long random sequences, for faults that only some order of calls brings out. */
public abstract class ModelRules extends Rules {
    private static final String SEED_PROPERTY = "ae.testkit.seed";
    private static final int STEPS = 2_000;

    @Test
    void model_randomCallsAgreeWithASimpleModel() {
        long first = Long.getLong(SEED_PROPERTY, 1);
        for (long seed = first; seed < first + 4; seed++) {
            useLoop(builder -> builder);
            Model model = new Model(loop, fds, new Random(seed));
            try {
                model.play(STEPS);
            } catch (AssertionError | IOException | RuntimeException e) {
                throw new AssertionError(
                        "the loop left the model; repeat with -D" + SEED_PROPERTY + "=" + seed + ". " + e.getMessage()
                                + "\nThe last steps:\n" + model.lastSteps(),
                        e);
            }
        }
    }
}
