/* Fetches one file over HTTP/1.1 again and again, checking every byte of it.
 *
 *   file-load ADDRESS PID FILE BYTES CLIENTS alone|probed
 *
 * With probed, small requests run beside the fetches, and the round trips that are reported are theirs.
 */
#include "load.h"
#include "probes.h"

static char get[256];
static int probed;

static void read_head(struct client *c, int events);

static void request(struct client *c) {
    if (!probed) lap(c);
    c->received = 0;
    c->serve = read_head;
    must(send(c->fd, get, strlen(get), MSG_NOSIGNAL), "send");
}

static void take_body(struct client *c, const void *data, int length) {
    check(c, data, length, bytes);
    if (c->received == bytes) request(c);
}

static void read_body(struct client *c, int events) {
    take_body(c, input, receive(c, input, sizeof input));
}

/* A server writes its head at once, and loopback does not split so few bytes. */
static void read_head(struct client *c, int events) {
    int got = receive(c, input, sizeof input);
    unsigned char *end = memmem(input, got, "\r\n\r\n", 4);
    if (!end || memcmp(input, "HTTP/1.1 200 ", 13)) fail("a reply does not start with a whole head of status 200");
    c->serve = read_body;
    take_body(c, end + 4, input + got - (end + 4));
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: file-load ADDRESS PID FILE BYTES CLIENTS alone|probed");
    set_up(argv, argv[4]);
    map_pattern(argv[3], bytes);
    snprintf(get, sizeof get, "GET /%s HTTP/1.1\r\nHost: bench\r\n\r\n", basename(argv[3]));
    probed = !strcmp(argv[6], "probed");
    if (probed) start_probes();
    int count = atoi(argv[5]);
    struct client *clients = calloc(count, sizeof *clients);
    for (struct client *c = clients; c < clients + count; c++) {
        c->fd = dial();
        watch(EPOLL_CTL_ADD, c);
        request(c);
    }
    return run(count);
}
