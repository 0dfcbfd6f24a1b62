package org.ae4j.net.datagram;

import java.io.IOException;
import java.net.SocketAddress;
import java.net.SocketException;
import java.nio.ByteBuffer;
import java.time.Duration;
import org.ae4j.Ae;
import org.ae4j.AeEventLoop;
import org.ae4j.AeFileProc;
import org.ae4j.net.buffer.Tuning;
import org.ae4j.shared.Failures;

/**
 * Decides when a socket's datagrams leave. A datagram is <i>due</i> once a before-sleep proc that followed it has returned.
 *
 * <p>Each datagram queues a flush of its own, its <i>ticket</i>, which only counts it as due. One flush for all would also
 * release what a connection's handler had sent from an earlier flush of that pass, after the proc.
 */
final class Sender {
    /** Whom it tells. */
    interface Owner {
        void onFailure(Exception cause, SocketAddress peer);

        void onEmpty();
    }

    private static final Duration PAUSE = Duration.ofNanos(Tuning.TICK);
    /** It stands for the queue of a socket that has nothing to send, and never changes. */
    private static final DatagramQueue NOTHING = new DatagramQueue();

    private final AeEventLoop loop;
    private final int fd;
    private final Owner owner;
    private final SpareQueues spares;
    private final Runnable ticket = this::onTicket;
    private final Runnable transmit = this::transmit;
    private final AeFileProc onWritable;
    private DatagramQueue queue = NOTHING;
    private int due;
    /** The loop still holds these for datagrams that were dropped. None is added meanwhile, or they would pile up. */
    private int voidTickets;

    private boolean willTransmit;

    Sender(AeEventLoop loop, int fd, SpareQueues spares, Owner owner) {
        this.loop = loop;
        this.fd = fd;
        this.spares = spares;
        this.owner = owner;
        onWritable = (l, ready, data, mask) -> {
            loop.deleteFileEvent(fd, Ae.WRITABLE);
            // An error from onFailure must not pass through this proc, or the loop would delete its next event.
            loop.beforeNextSleep(transmit);
        };
    }

    int queuedWeight() {
        return queue.weight();
    }

    boolean isEmpty() {
        return queue.size() == 0;
    }

    boolean offer(ByteBuffer datagram, SocketAddress peer) {
        if (queue.equals(NOTHING)) {
            queue = spares.borrow();
        }
        if (!queue.hasRoomFor(datagram.remaining())) {
            return false;
        }
        // The steps that may find the heap full come first, so that tickets and datagrams always match.
        queue.makeRoom(datagram.remaining());
        if (voidTickets == 0) {
            loop.flushBeforeSleep(ticket);
        }
        queue.add(datagram, peer);
        return true;
    }

    void onFailedSync() {
        if (voidTickets == 0) {
            voidTickets = queue.size() - due;
        }
        dropAllButDue("the before-sleep proc threw, so the datagram that waited for it was dropped");
    }

    /** What is due gets a last try, since it may have been waiting for room. */
    void onLoopClosed() {
        new Failures()
                .attempt(this::sendDue)
                .attempt(() -> {
                    due = 0;
                    dropAllButDue("the loop closed before the datagram could leave");
                })
                .rethrow();
    }

    private void dropAllButDue(String why) {
        if (queue.size() > due) {
            SocketException cause = new SocketException(why);
            try {
                Failures.forEach(queue.dropAfter(due), peer -> owner.onFailure(cause, peer));
            } finally {
                restIfEmpty();
            }
        }
    }

    private void onTicket() {
        if (voidTickets == 0) {
            due++;
            if (!willTransmit) {
                // Actions follow all flushes, so nothing that onFailure writes can leave in this pass.
                loop.beforeNextSleep(transmit);
                willTransmit = true;
            }
        } else if (--voidTickets == 0) {
            for (int i = due; i < queue.size(); i++) {
                loop.flushBeforeSleep(ticket);
            }
        }
    }

    private void transmit() {
        // A pass that onFailure nests may then send too.
        willTransmit = false;
        boolean moved = false;
        try {
            moved = sendDue();
        } finally {
            if (due > 0 && !willTransmit) {
                awaitRoom(moved);
            }
            restIfEmpty();
        }
    }

    /** Goes on until the system has no room. Returns whether any datagram left or was refused. */
    private boolean sendDue() {
        boolean moved = false;
        for (; due > 0; moved = true) {
            try {
                int sent = queue.send(loop.io(), fd, due);
                if (sent == 0) {
                    break;
                }
                due -= sent;
            } catch (IOException | RuntimeException e) {
                due--;
                owner.onFailure(e, queue.dropFirst());
            }
        }
        return moved;
    }

    /** On macOS and the BSDs a socket is writable while its interface is full, so a vain try is repeated by a timer. */
    private void awaitRoom(boolean moved) {
        if (moved) {
            loop.createFileEvent(fd, Ae.WRITABLE, onWritable);
        } else {
            loop.after(PAUSE, transmit);
        }
        willTransmit = true;
    }

    private void restIfEmpty() {
        if (isEmpty() && !queue.equals(NOTHING)) {
            spares.giveBack(queue);
            queue = NOTHING;
            owner.onEmpty();
        }
    }
}
