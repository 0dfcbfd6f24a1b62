package org.ae4j.net.model;

import java.io.IOException;

/** What a peer may do at any moment. A new constant joins the test by being here. */
enum Move {
    STALL,
    TALK,
    HALF_CLOSE,
    CLOSE,
    RESET,
    VANISH,
    ANSWER_AND_RESET;

    void make(Peer peer, Dice dice) throws IOException {
        switch (this) {
            case STALL -> peer.stall(dice.millis(50, 3000));
            case TALK -> peer.talk(dice.size(2000));
            case HALF_CLOSE -> peer.halfClose();
            case CLOSE -> peer.close();
            case RESET -> peer.reset();
            case VANISH -> peer.vanish();
            case ANSWER_AND_RESET -> {
                TALK.make(peer, dice);
                peer.reset();
            }
        }
    }
}
