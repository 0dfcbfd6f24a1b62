package org.ae4j.testkit.sim;

import java.util.EnumSet;
import java.util.Set;
import org.ae4j.testkit.Fault;

/** Which faults are on: those that the test wants, less those that shrinking has dropped or chaos leaves out. */
final class Faults {
    private final Set<Fault> kept;
    private final EnumSet<Fault> on = EnumSet.noneOf(Fault.class);
    private final EnumSet<Fault> used = EnumSet.noneOf(Fault.class);
    private Set<Fault> wanted = Set.of();
    private Set<Fault> muted = Set.of();

    Faults(Set<Fault> kept) {
        this.kept = kept;
    }

    void want(Set<Fault> faults) {
        wanted = Set.copyOf(faults);
        update();
    }

    void mute(Set<Fault> faults) {
        muted = faults;
        update();
    }

    /** Whether the fault may strike now. If so, it counts as {@linkplain #used used}. */
    boolean use(Fault fault) {
        if (!on.contains(fault)) {
            return false;
        }
        used.add(fault);
        return true;
    }

    /** The faults that have had a chance to strike. The run would be the same without the others. */
    Set<Fault> used() {
        return used.clone();
    }

    private void update() {
        on.clear();
        on.addAll(wanted);
        on.retainAll(kept);
        on.removeAll(muted);
    }
}
