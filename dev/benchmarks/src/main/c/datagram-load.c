/* Load for a UDP server that answers each datagram with copies of it, checking the size and bytes of every one.
 *
 *   datagram-load ADDRESS PID FILE BYTES CLIENTS COPIES
 *
 * In a round each client sends BYTES, cut from FILE, and then each reads its COPIES. A copy counts as a request, and a lost
 * one fails the load. A client costs about as much as the server, so without rounds the server would see no bursts, and
 * its figure would be the load's pace.
 */
#include "load.h"
#include <sys/eventfd.h>

static const struct timeval PATIENCE = {.tv_sec = 5};

static struct client *clients;
static int client_count, copies;

static void take_copy(struct client *c) {
    int got = recv(c->fd, input, sizeof input, 0);
    if (got < 0 && errno == EAGAIN) fail("a datagram was lost");
    if (must(got, "recv") != bytes) fail("the server cut or joined a datagram");
    c->received = 0;
    check(c, input, got, bytes);
}

static void play_round(struct client *pacer, int events) {
    for (struct client *c = clients; c < clients + client_count; c++) {
        lap(c);
        c->phase = (c->phase + 1) % PHASES;
        must(send(c->fd, pattern + c->phase, bytes, 0), "send");
    }
    for (int i = 0; i < client_count * copies; i++) take_copy(&clients[i / copies]);
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: datagram-load ADDRESS PID FILE BYTES CLIENTS COPIES");
    set_up(argv, argv[4]);
    map_pattern(argv[3], bytes + PHASES);
    client_count = atoi(argv[5]), copies = atoi(argv[6]);
    if (client_count < 1 || copies < 1) fail("need 1 or more clients and copies");

    clients = calloc(client_count, sizeof *clients);
    for (struct client *c = clients; c < clients + client_count; c++) {
        *c = (struct client){.fd = dial(), .phase = rand() % PHASES};
        must(setsockopt(c->fd, SOL_SOCKET, SO_RCVTIMEO, &PATIENCE, sizeof PATIENCE), "setsockopt");
    }
    /* It is always readable, so each pass of the loop plays a round. */
    struct client pacer = {play_round, must(eventfd(1, 0), "eventfd")};
    watch(EPOLL_CTL_ADD, &pacer);
    return run(1);
}
