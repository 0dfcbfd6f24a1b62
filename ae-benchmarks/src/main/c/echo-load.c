/* Ping-pong load for an echo server, checking every byte that comes back.
 *
 *   echo-load ADDRESS SERVER_PID BUSY IDLE BYTES keep|churn
 *
 * Opens BUSY and IDLE connections, makes one small exchange on each, and prints "Ready". The busy ones then exchange
 * messages of BYTES until stdin ends; with churn, each on a new connection. Every line on stdin ends an interval, for
 * which it prints: requests, seconds, the server's CPU seconds (total, user), and the 99th percentile of a round trip in
 * seconds. CPU a request is the steadiest figure on a shared machine. Pin the load and the server to different cores.
 */
#include "address.h"
#include <math.h>
#include <time.h>

enum { MAX_BYTES = 1 << 20, PHASES = 251, GREETING = 64, GROUP = 500, SOURCES = 64 };
/* Round trips are counted by the logarithm of their nanoseconds, in steps of 1%. */
enum { STEPS = 100, BUCKETS = 30 * STEPS };

struct client { int fd, sent, received, phase, blocked; double started; };
struct clocks { double wall, total, user; };

static unsigned char pattern[MAX_BYTES + PHASES], reply[MAX_BYTES];
static long round_trips[BUCKETS], requests;
static struct address server;
static int epoll, pid, bytes, churn;

static double seconds(clockid_t clock) {
    struct timespec t;
    must(clock_gettime(clock, &t), "clock_gettime");
    return t.tv_sec + t.tv_nsec / 1e9;
}

/* The total is exact. The user part is what the kernel samples at each tick. */
static struct clocks read_clocks(void) {
    char line[1024];
    unsigned long user;
    clockid_t cpu;
    snprintf(line, sizeof line, "/proc/%d/stat", pid);
    FILE *file = fopen(line, "r");
    if (!file || !fgets(line, sizeof line, file) || clock_getcpuclockid(pid, &cpu)) fail("no such server process");
    fclose(file);
    sscanf(strrchr(line, ')') + 2, "%*c %*d %*d %*d %*d %*d %*u %*u %*u %*u %*u %lu", &user);
    return (struct clocks){seconds(CLOCK_MONOTONIC), seconds(cpu), (double)user / sysconf(_SC_CLK_TCK)};
}

static void report(struct clocks *since) {
    struct clocks now = read_clocks();
    int p99 = 0;
    for (long seen = round_trips[0]; seen < requests * 0.99;) seen += round_trips[++p99];
    printf("%ld %.9f %.9f %.9f %.9f\n", requests, now.wall - since->wall, now.total - since->total,
           now.user - since->user, exp((p99 + 0.5) / STEPS) / 1e9);
    memset(round_trips, 0, sizeof round_trips);
    requests = 0;
    *since = now;
}

static int dial(void) {
    static unsigned dialled;
    int fd = open_socket(&server);
    if (server.tcp) {
        /* From 127.0.1.x in turn, or connections in TIME_WAIT would use up the ports. */
        struct sockaddr_in from = {.sin_family = AF_INET, .sin_addr = {htonl(0x7f000101 + dialled++ % SOURCES)}};
        turn_on(fd, IPPROTO_IP, IP_BIND_ADDRESS_NO_PORT);
        must(bind(fd, (struct sockaddr *)&from, sizeof from), "bind");
    }
    must(connect(fd, &server.any, server.length), "connect");
    return fd;
}

static void watch(int operation, struct client *c) {
    struct epoll_event event = {.events = c->blocked ? EPOLLIN | EPOLLOUT : EPOLLIN, .data.ptr = c};
    must(epoll_ctl(epoll, operation, c->fd, &event), "epoll_ctl");
}

static void send_more(struct client *c) {
    int sent = send(c->fd, pattern + c->phase + c->sent, bytes - c->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0 || errno != EAGAIN) c->sent += must(sent, "send");
    if (c->blocked != (c->sent < bytes)) {
        c->blocked = !c->blocked;
        watch(EPOLL_CTL_MOD, c);
    }
}

/* Each request starts elsewhere in the pattern, so a stale or misrouted reply shows. */
static void request(struct client *c, double now) {
    c->started = now;
    c->sent = c->received = 0;
    c->phase = (c->phase + 1) % PHASES;
    if (churn) {
        close(c->fd);
        c->fd = dial();
        watch(EPOLL_CTL_ADD, c);
    }
    send_more(c);
}

static void receive(struct client *c, int expected) {
    int got = must(recv(c->fd, reply, sizeof reply, 0), "recv");
    if (!got) fail("the server closed a connection");
    if (got > expected - c->received || memcmp(reply, pattern + c->phase + c->received, got))
        fail("a reply differs from its request");
    c->received += got;
}

/* A group at a time, so that the server's backlog never overflows. */
static void greet(struct client *group, int size) {
    for (struct client *c = group; c < group + size; c++) {
        *c = (struct client){.fd = dial(), .phase = rand() % PHASES};
        must(send(c->fd, pattern + c->phase, GREETING, MSG_NOSIGNAL), "send");
    }
    for (struct client *c = group; c < group + size; c++)
        while (c->received < GREETING) receive(c, GREETING);
}

static void serve(struct client *c, int events) {
    if (events & EPOLLOUT) send_more(c);
    if (events & ~EPOLLOUT) receive(c, c->sent);
    if (c->received == bytes) {
        double now = seconds(CLOCK_MONOTONIC);
        round_trips[(int)(log((now - c->started) * 1e9 + 1) * STEPS)]++;
        requests++;
        request(c, now);
    }
}

int main(int argc, char **argv) {
    if (argc != 7) fail("usage: echo-load ADDRESS SERVER_PID BUSY IDLE BYTES keep|churn");
    server = parse_address(argv[1]);
    pid = atoi(argv[2]);
    int busy = atoi(argv[3]), all = busy + atoi(argv[4]);
    bytes = atoi(argv[5]);
    churn = !strcmp(argv[6], "churn");
    if (busy < 0 || all < busy || bytes < 1 || bytes > MAX_BYTES) fail("need 0 or more connections and 1 B to 1 MiB");
    for (size_t i = 0; i < sizeof pattern; i++) pattern[i] = rand();

    struct client *clients = calloc(all, sizeof *clients);
    for (int i = 0; i < all; i += GROUP) greet(clients + i, all - i < GROUP ? all - i : GROUP);
    epoll = epoll_create1(0);
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){.events = EPOLLIN}), "watching stdin");
    for (int i = 0; i < busy; i++) {
        watch(EPOLL_CTL_ADD, &clients[i]);
        request(&clients[i], seconds(CLOCK_MONOTONIC));
    }
    setlinebuf(stdout);
    puts("Ready");

    struct clocks since = read_clocks();
    for (struct epoll_event ready[BATCH];;) {
        /* A busy load never sleeps, so the server does not pay for waking it. */
        int count = epoll_wait(epoll, ready, BATCH, busy ? 0 : -1);
        for (int i = 0; i < count; i++) {
            char input;
            if (ready[i].data.ptr) serve(ready[i].data.ptr, ready[i].events);
            else if (read(STDIN_FILENO, &input, 1) != 1) return 0;
            else if (input == '\n') report(&since);
        }
    }
}
