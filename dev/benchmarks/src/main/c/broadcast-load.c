/* Subscribers to a broadcast, who check every byte of it. A request is one message to one of them.
 *
 *   broadcast-load ADDRESS PID FILE BYTES CLIENTS BURST
 *
 * The server greets each client with one byte. For each byte N that it receives, it sends to every client the BYTES of
 * FILE that start at N. The first client asks for BURST messages at once, and asks again when everybody has them.
 */
#include "load.h"

enum { GROUP = 500 };

static struct client *publisher;
static int count, burst;
static long awaited;

static void publish(void) {
    unsigned char phases[PHASES];
    for (int i = 0; i < burst; i++) phases[i] = (publisher->phase + i) % PHASES;
    awaited = (long)count * burst;
    lap(publisher);
    must(send(publisher->fd, phases, burst, MSG_NOSIGNAL), "send");
}

static void serve(struct client *c, int events) {
    int got = receive(c, input, sizeof input);
    for (int at = 0, part; at < got; at += part) {
        part = got - at < bytes - c->received ? got - at : bytes - c->received;
        check(c, input + at, part, bytes);
        if (c->received == bytes) {
            c->received = 0;
            c->phase = (c->phase + 1) % PHASES;
            awaited--;
        }
    }
    if (!awaited) publish();
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: broadcast-load ADDRESS PID FILE BYTES CLIENTS BURST");
    set_up(argv, argv[4]);
    map_pattern(argv[3], bytes + PHASES);
    count = atoi(argv[5]);
    burst = atoi(argv[6]);
    if (count < 1 || burst < 1 || burst > PHASES) fail("need a client, and a burst of 1 to 251");
    publisher = calloc(count, sizeof *publisher);
    for (struct client *c = publisher, *greeted = c; c < publisher + count; c++) {
        *c = (struct client){serve, dial()};
        watch(EPOLL_CTL_ADD, c);
        /* A group at a time, so that the server's backlog never overflows. */
        if ((c + 1 - publisher) % GROUP == 0 || c + 1 == publisher + count)
            while (greeted <= c) receive(greeted++, input, 1);
    }
    publish();
    return run(count);
}
