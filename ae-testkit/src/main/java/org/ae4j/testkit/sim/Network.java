package org.ae4j.testkit.sim;

/** What the sockets of one simulation share. Whoever uses it holds the timeline's monitor. */
final class Network {
    final Timeline timeline;
    final Dice dice;
    final Handles handles = new Handles();
    final Bindings streams = new Bindings();
    final Bindings datagrams = new Bindings();

    /** When the partition that the user asked for ends. */
    long healsAt;

    Network(Timeline timeline, Dice dice) {
        this.timeline = timeline;
        this.dice = dice;
    }
}
