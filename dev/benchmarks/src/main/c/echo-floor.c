/* The least an epoll echo server can do: one read and one write an event. It is the floor that a readiness loop is
 * measured against.
 *
 *   echo-floor ADDRESS [gathered|closing]
 *
 * With gathered, a pass's writes follow all its reads, as they do in ae-net. With closing, it closes after one reply.
 */
#include "address.h"

enum { READ = 64 << 10 };

static char buffer[8 * READ];
static struct { int fd, length; } replies[BATCH];
static int waiting, used, closing;

static void watch(int epoll, int fd) {
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = fd}), "epoll_ctl");
}

/* The sockets block, so a write is whole; under ping-pong load of small messages it never waits. */
static void flush(void) {
    char *next = buffer;
    for (int i = 0; i < waiting; next += replies[i++].length)
        if (send(replies[i].fd, next, replies[i].length, MSG_NOSIGNAL) != replies[i].length || closing)
            close(replies[i].fd);
    waiting = used = 0;
}

static void take(int fd) {
    ssize_t got = recv(fd, buffer + used, READ, 0);
    if (got <= 0) {
        close(fd);
        return;
    }
    replies[waiting].fd = fd;
    replies[waiting++].length = got;
    used += got;
}

int main(int argc, char **argv) {
    int gathered = argc == 3 && !strcmp(argv[2], "gathered");
    closing = argc == 3 && !strcmp(argv[2], "closing");
    if (argc != 2 + gathered + closing) fail("usage: echo-floor ADDRESS [gathered|closing]");
    struct address address = parse_address(argv[1]);
    int epoll = epoll_create1(0), listener = listen_on(&address);
    watch(epoll, listener);
    puts("Ready");
    fflush(stdout);

    for (struct epoll_event ready[BATCH];; flush()) {
        int count = epoll_wait(epoll, ready, BATCH, -1);
        for (int i = 0; i < count; i++) {
            int fd = ready[i].data.fd;
            if (fd != listener) {
                take(fd);
                if (!gathered || used + READ > (int)sizeof buffer) flush();
            } else if (address.type == SOCK_STREAM) {
                watch(epoll, must(accept(listener, NULL, NULL), "accept"));
            } else {
                struct sockaddr_in from;
                socklen_t length = sizeof from;
                ssize_t got;
                while ((got = recvfrom(fd, buffer, READ, MSG_DONTWAIT, &from, &length)) >= 0)
                    sendto(fd, buffer, got, 0, &from, length);
            }
        }
    }
}
