/* Small echoes beside a heavy load, whose round trips show how long the server keeps a client waiting.
 *
 * They leave by the clock, each on the next of several connections, so they keep coming during a stall. A round trip
 * ends at the kernel's stamp on the reply's arrival, so it does not matter how late this busy program reads it.
 */
#include <sys/timerfd.h>

enum { PROBES = 32, PROBE_BYTES = 64, PROBE_EVERY_NANOS = 500000 };

static struct client probes[PROBES];

/* The server echoes whatever does not start like a GET. */
static unsigned char *probe_message(struct client *c) {
    static unsigned char message[PROBE_BYTES] = "!";
    for (int i = 1; i < PROBE_BYTES; i++) message[i] = c->phase + i;
    return message;
}

static void send_probe(struct client *timer, int events) {
    static unsigned ticks;
    must(read(timer->fd, &(uint64_t){0}, sizeof(uint64_t)), "reading the timer");
    struct client *c = &probes[ticks++ % PROBES];
    if (c->started) return;
    c->phase = ticks % PHASES;
    c->started = seconds(CLOCK_REALTIME);
    must(send(c->fd, probe_message(c), PROBE_BYTES, MSG_NOSIGNAL), "send");
}

static void take_probe(struct client *c, int events) {
    union { struct cmsghdr header; char room[CMSG_SPACE(sizeof(struct timespec))]; } stamp;
    struct msghdr reply = {.msg_iov = &(struct iovec){input, sizeof input}, .msg_iovlen = 1,
                           .msg_control = &stamp, .msg_controllen = sizeof stamp};
    if (must(recvmsg(c->fd, &reply, 0), "recvmsg") != PROBE_BYTES || memcmp(input, probe_message(c), PROBE_BYTES))
        fail("a small request got the wrong reply");
    /* The kernel takes a moment to start stamping. */
    if (reply.msg_controllen) {
        struct timespec *arrived = (struct timespec *)CMSG_DATA(&stamp.header);
        count_trip(fmax(0, arrived->tv_sec + arrived->tv_nsec / 1e9 - c->started));
    }
    c->started = 0;
}

static void start_probes(void) {
    for (struct client *c = probes; c < probes + PROBES; c++) {
        *c = (struct client){take_probe, dial()};
        turn_on(c->fd, SOL_SOCKET, SO_TIMESTAMPNS);
        watch(EPOLL_CTL_ADD, c);
    }
    static struct client timer = {send_probe};
    struct timespec period = {.tv_nsec = PROBE_EVERY_NANOS};
    timer.fd = must(timerfd_create(CLOCK_MONOTONIC, 0), "timerfd_create");
    must(timerfd_settime(timer.fd, 0, &(struct itimerspec){period, period}, NULL), "timerfd_settime");
    watch(EPOLL_CTL_ADD, &timer);
}
