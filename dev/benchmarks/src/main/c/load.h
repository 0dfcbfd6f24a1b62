/* What the loads share: their connections, their loop and their report.
 *
 * A load's first two arguments are the server's ADDRESS and its PID. It prints "Ready", and runs until stdin ends. Every
 * line on stdin ends an interval, for which it prints: requests, seconds, the server's CPU seconds (total, user), the
 * 99th percentile of a round trip in seconds (0 if none ended), the number of TLS records, and the seconds for which the
 * load spun with nothing to do. CPU a request is the steadiest figure on a shared machine. Pin the load and the server to
 * different cores.
 */
#include "address.h"
#include "idle.h"
#include <fcntl.h>
#include <math.h>
#include <sys/mman.h>

/* A message starts at one of PHASES places in the pattern, so a stale or misrouted one shows. */
enum { PHASES = 251, MAX_BYTES = 1 << 30, SOURCES = 64 };
/* Round trips are counted by the logarithm of their nanoseconds, in steps of 1%. */
enum { STEPS = 100, BUCKETS = 30 * STEPS };

struct client {
    void (*serve)(struct client *, int events);
    int fd, sent, received, phase, blocked;
    double started;
    void *own; /* Whatever else one load needs. */
};
struct clocks { double wall, total, user; };

static unsigned char *pattern, input[1 << 20];
static long round_trips[BUCKETS], trips, checked, records;
static struct address server;
static int epoll, pid, bytes;
static double idle_seconds;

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

/* Requests are counted by their bytes, since an interval holds only a few of the largest. */
static void report(struct clocks *since) {
    struct clocks now = read_clocks();
    int p99 = 0;
    for (long seen = round_trips[0]; seen < trips * 0.99;) seen += round_trips[++p99];
    printf("%.6f %.9f %.9f %.9f %.9f %ld %.9f\n", (double)checked / bytes, now.wall - since->wall, now.total - since->total,
           now.user - since->user, trips ? exp((p99 + 0.5) / STEPS) / 1e9 : 0, records, idle_seconds);
    memset(round_trips, 0, sizeof round_trips);
    trips = checked = records = idle_seconds = 0;
    *since = now;
}

static void count_trip(double duration) {
    round_trips[(int)(log(duration * 1e9 + 1) * STEPS)]++;
    trips++;
}

/* Counts the round trip that has ended, and starts the clock for the next. */
static void lap(struct client *c) {
    double now = seconds(CLOCK_MONOTONIC);
    if (c->started) count_trip(now - c->started);
    c->started = now;
}

static void set_up(char **argv, const char *size) {
    server = parse_address(argv[1]);
    pid = atoi(argv[2]);
    bytes = atoi(size);
    if (bytes < 1 || bytes > MAX_BYTES) fail("a message has from 1 B to 1 GiB");
    epoll = must(epoll_create1(0), "epoll_create1");
}

/* Takes the pattern from a file, which a server that does not echo reads too. */
static void map_pattern(const char *path, long least) {
    int fd = must(open(path, O_RDONLY), path);
    if (lseek(fd, 0, SEEK_END) < least) fail("the file is too short");
    pattern = mmap(NULL, least, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, 0);
    if (pattern == MAP_FAILED) must(-1, "mmap");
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

static void set_blocked(struct client *c, int blocked) {
    if (c->blocked == blocked) return;
    c->blocked = blocked;
    watch(EPOLL_CTL_MOD, c);
}

static int receive(struct client *c, void *into, int room) {
    int got = must(recv(c->fd, into, room, 0), "recv");
    if (!got) fail("the server closed a connection");
    return got;
}

/* Fails unless these are the next bytes of the client's message, of which so many are due in all. */
static void check(struct client *c, const void *data, int length, int due) {
    if (length > due - c->received || memcmp(data, pattern + c->phase + c->received, length))
        fail("the server sent the wrong bytes");
    c->received += length;
    checked += length;
}

static int run(int busy) {
    must(epoll_ctl(epoll, EPOLL_CTL_ADD, STDIN_FILENO, &(struct epoll_event){.events = EPOLLIN}), "watching stdin");
    setlinebuf(stdout);
    puts("Ready");

    struct clocks since = read_clocks();
    for (struct epoll_event ready[BATCH];;) {
        /* A busy load never sleeps, so the server does not pay for waking it. */
        int count = epoll_wait(epoll, ready, BATCH, busy ? 0 : -1);
        double turn = end_turn();
        if (!count) idle_seconds += turn;
        for (int i = 0; i < count; i++) {
            struct client *c = ready[i].data.ptr;
            char query;
            if (c) c->serve(c, ready[i].events);
            else if (read(STDIN_FILENO, &query, 1) != 1) return 0;
            else if (query == '\n') report(&since);
        }
    }
}
