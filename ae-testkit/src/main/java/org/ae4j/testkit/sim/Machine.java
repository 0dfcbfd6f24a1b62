package org.ae4j.testkit.sim;

import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;

/** A kernel: its descriptors, ports and clock, and whether it has power. Whoever uses it holds the timeline's monitor. */
final class Machine {
    private final Network network;
    private final String name;
    private final InetAddress address;
    private final HostClock clock;
    private final List<Runnable> retransmissions = new ArrayList<>();

    private Handles handles = new Handles();
    private Bindings streams = new Bindings();
    private Bindings datagrams = new Bindings();
    private boolean powered = true;
    private int boot;
    private long packetsSent;

    Machine(Network network, String name, InetAddress address) {
        this.network = network;
        this.name = name;
        this.address = address;
        this.clock = new HostClock(network.timeline());
    }

    Network network() {
        return network;
    }

    String name() {
        return name;
    }

    InetAddress address() {
        return address;
    }

    /** New dice for one part of this machine, so that what the part draws moves nothing else. */
    Dice dice(String part) {
        return network.dice().fork(name + " " + part);
    }

    HostClock clock() {
        return clock;
    }

    Handles handles() {
        return handles;
    }

    Bindings streams() {
        return streams;
    }

    Bindings datagrams() {
        return datagrams;
    }

    boolean isPowered() {
        return powered;
    }

    /** A number that changes with each loss of power. A socket from another boot is one that the kernel has forgotten. */
    int boot() {
        return boot;
    }

    long packetsSent() {
        return packetsSent;
    }

    void countPacket() {
        packetsSent++;
    }

    void resetPacketsSent() {
        packetsSent = 0;
    }

    void powerOff() {
        powered = false;
        boot++;
        handles = new Handles();
        streams = new Bindings();
        datagrams = new Bindings();
    }

    void powerOn() {
        powered = true;
    }

    /**
     * Runs the action once the machine has restarted. It models a peer that keeps retransmitting a packet until then.
     */
    void whenBack(Runnable retransmission) {
        retransmissions.add(retransmission);
    }

    void takeRetransmissions() {
        List<Runnable> due = List.copyOf(retransmissions);
        retransmissions.clear();
        due.forEach(Runnable::run);
    }
}
