package org.ae4j.testkit.sim;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/** What the machines of one simulation share, and which links are cut. The caller holds the timeline's monitor. */
final class Network {
    private record Cut(Machine from, Machine to) {}

    private final Timeline timeline;
    private final Dice dice;
    private final Trace trace;
    private final Directory directory;
    private final Set<Cut> cuts = new HashSet<>();
    private final List<Link> stalled = new ArrayList<>();
    private long allCutUntil;
    private int routeHealings;

    Network(Timeline timeline, Dice dice) {
        this.timeline = timeline;
        this.dice = dice;
        trace = new Trace(timeline);
        directory = new Directory(this);
    }

    Timeline timeline() {
        return timeline;
    }

    Dice dice() {
        return dice;
    }

    Trace trace() {
        return trace;
    }

    Directory directory() {
        return directory;
    }

    boolean carries(Machine from, Machine to) {
        return allCutUntil <= timeline.now() && (cuts.isEmpty() || !cuts.contains(new Cut(from, to)));
    }

    void cut(Machine from, Machine to) {
        trace.milestone(from.name(), "is cut off from sending to " + to.name());
        cuts.add(new Cut(from, to));
    }

    void cutAll(long nanos) {
        trace.milestone("network", "is cut for " + Trace.seconds(nanos));
        allCutUntil = Math.max(allCutUntil, timeline.after(nanos));
        retryAt(allCutUntil);
    }

    void heal(Machine from, Machine to) {
        if (cuts.remove(new Cut(from, to))) {
            trace.milestone(from.name(), "can send to " + to.name() + " again");
            retry();
        }
    }

    void healAll() {
        trace.milestone("network", "is healed");
        cuts.clear();
        allCutUntil = 0;
        healRoutes();
    }

    /** Ends the cuts that the fault {@code PARTITIONS} has made in single routes. */
    void healRoutes() {
        routeHealings++;
        retry();
    }

    /** A route's own cut holds only while this number stays the same. */
    int routeHealings() {
        return routeHealings;
    }

    /** Has the link try again whenever a cut ends. */
    void stall(Link link) {
        stalled.add(link);
    }

    void retryAt(long time) {
        timeline.schedule(time, this::retry);
    }

    private void retry() {
        List<Link> links = List.copyOf(stalled);
        stalled.clear();
        links.forEach(Link::retry);
    }
}
