/* The least an epoll echo server can do: one read and one write an event. It is the floor that a readiness loop is
 * measured against.
 *
 *   echo-floor ADDRESS
 */
#include "address.h"

static void watch(int epoll, int fd) {
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = EPOLLIN, .data.fd = fd}), "epoll_ctl");
}

int main(int argc, char **argv) {
    if (argc != 2) fail("usage: echo-floor ADDRESS");
    struct address address = parse_address(argv[1]);
    int epoll = epoll_create1(0), listener = open_socket(&address);
    if (address.tcp) turn_on(listener, SOL_SOCKET, SO_REUSEADDR);
    must(bind(listener, &address.any, address.length), "bind");
    if (address.type == SOCK_STREAM) must(listen(listener, 4096), "listen");
    watch(epoll, listener);
    puts("Ready");
    fflush(stdout);

    static char buffer[65536];
    for (struct epoll_event ready[BATCH];;) {
        int count = epoll_wait(epoll, ready, BATCH, -1);
        for (int i = 0; i < count; i++) {
            int fd = ready[i].data.fd;
            if (fd != listener) {
                /* The sockets block, so a write is whole; under ping-pong load of small messages neither call waits. */
                ssize_t got = recv(fd, buffer, sizeof buffer, 0);
                if (got <= 0 || send(fd, buffer, got, MSG_NOSIGNAL) != got) close(fd);
            } else if (address.type == SOCK_STREAM) {
                watch(epoll, must(accept(listener, NULL, NULL), "accept"));
            } else {
                struct sockaddr_in from;
                socklen_t length = sizeof from;
                ssize_t got;
                while ((got = recvfrom(fd, buffer, sizeof buffer, MSG_DONTWAIT, &from, &length)) >= 0)
                    sendto(fd, buffer, got, 0, &from, length);
            }
        }
    }
}
