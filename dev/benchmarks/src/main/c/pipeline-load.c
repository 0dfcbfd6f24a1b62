/* Sends so many HTTP/1.1 requests in one write, checks every byte of the replies, and starts again.
 *
 *   pipeline-load ADDRESS PID FILE BYTES CLIENTS DEPTH
 */
#include "load.h"

static const char get[] = "GET / HTTP/1.1\r\nHost: bench\r\n\r\n";
static char *requests;
static int depth;

static void request(struct client *c) {
    lap(c);
    c->received = 0;
    must(send(c->fd, requests, depth * strlen(get), MSG_NOSIGNAL), "send");
}

static void read_replies(struct client *c, int events) {
    check(c, input, receive(c, input, sizeof input), depth * bytes);
    if (c->received == depth * bytes) request(c);
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: pipeline-load ADDRESS PID FILE BYTES CLIENTS DEPTH");
    set_up(argv, argv[4]);
    map_pattern(argv[3], bytes);
    depth = atoi(argv[6]);

    char head[64];
    int head_bytes = snprintf(head, sizeof head, "HTTP/1.1 200 OK\r\ncontent-length: %d\r\n\r\n", bytes);
    unsigned char *body = pattern;
    bytes += head_bytes;
    pattern = malloc((size_t)depth * bytes);
    requests = calloc(depth, sizeof get);
    for (int i = 0; i < depth; i++) {
        memcpy(mempcpy(pattern + (size_t)i * bytes, head, head_bytes), body, bytes - head_bytes);
        strcat(requests, get);
    }

    int count = atoi(argv[5]);
    struct client *clients = calloc(count, sizeof *clients);
    for (struct client *c = clients; c < clients + count; c++) {
        c->fd = dial();
        c->serve = read_replies;
        watch(EPOLL_CTL_ADD, c);
        request(c);
    }
    return run(count);
}
