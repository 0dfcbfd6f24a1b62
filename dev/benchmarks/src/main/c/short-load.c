/* Short connections: each client connects, sends BYTES, checks their echo, waits for the server's clean end, and closes.
 *
 *   short-load ADDRESS PID FILE BYTES CLIENTS
 *
 * They come in rounds. A client costs more than the server, so otherwise the server would be woken for each step of each,
 * and its figure would be the load's pace.
 */
#include "load.h"

/* The server closes first, so its side waits in TIME_WAIT. With ever new ports the kernel's table of those would fill up
 * within seconds, and later contenders would be spared its cost. So the clients come from one port of so many addresses
 * in turn, and each replaces an old entry.
 */
enum { ORIGINS = 4096, FIRST_ORIGIN = 0x7f010001 };

static int dial_from_next_origin(void) {
    static struct sockaddr_in from = {AF_INET};
    static unsigned dialled;
    int fd = open_socket(&server);
    from.sin_addr.s_addr = htonl(FIRST_ORIGIN + dialled++ % ORIGINS);
    turn_on(fd, SOL_SOCKET, SO_REUSEADDR);
    must(bind(fd, (struct sockaddr *)&from, sizeof from), "bind");
    if (!from.sin_port) must(getsockname(fd, (struct sockaddr *)&from, &(socklen_t){sizeof from}), "getsockname");
    must(connect(fd, &server.any, server.length), "connect");
    return fd;
}

static struct client *clients;
static int count, awaited;

static void request(struct client *c) {
    c->started = seconds(CLOCK_MONOTONIC);
    c->received = 0;
    c->phase = (c->phase + 1) % PHASES;
    c->fd = dial_from_next_origin();
    if (must(send(c->fd, pattern + c->phase, bytes, MSG_NOSIGNAL), "send") != bytes) fail("a request was cut");
}

static void start_round(void) {
    for (int i = 0; i < count; i++) request(&clients[i]);
    for (int i = 0; i < count; i++) watch(EPOLL_CTL_ADD, &clients[i]);
    awaited = count;
}

static void serve(struct client *c, int events) {
    int got = must(recv(c->fd, input, sizeof input, 0), "recv");
    check(c, input, got, bytes);
    if (got) return;
    if (c->received < bytes) fail("the server closed before the end of its reply");
    close(c->fd);
    lap(c);
    if (!--awaited) start_round();
}

int main(int argc, char **argv) {
    if (argc != 6) fail("usage: short-load ADDRESS PID FILE BYTES CLIENTS");
    set_up(argv, argv[4]);
    map_pattern(argv[3], bytes + PHASES);
    count = atoi(argv[5]);
    if (!server.tcp || count < 1 || count > ORIGINS / 4) fail("need a TCP address, and 1 to 1,024 clients");
    clients = calloc(count, sizeof *clients);
    for (struct client *c = clients; c < clients + count; c++) *c = (struct client){serve, .phase = rand() % PHASES};
    start_round();
    return run(count);
}
