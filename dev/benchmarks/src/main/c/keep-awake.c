/* Spins while nothing else wants its core, until its parent ends. FILE holds the idle seconds so far, as one double.
 *
 *   keep-awake FILE
 */
#include "address.h"
#include "idle.h"
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>

enum { TURNS_BETWEEN_YIELDS = 500 };

int main(int argc, char **argv) {
    if (argc != 2) fail("usage: keep-awake FILE");
    must(prctl(PR_SET_PDEATHSIG, SIGKILL), "prctl");
    int fd = must(open(argv[1], O_RDWR | O_CREAT, 0600), argv[1]);
    must(ftruncate(fd, sizeof(double)), "ftruncate");
    volatile double *idle = mmap(NULL, sizeof *idle, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (idle == MAP_FAILED) must(-1, "mmap");
    puts("Ready");
    fflush(stdout);
    must(sched_setscheduler(0, SCHED_IDLE, &(struct sched_param){0}), "sched_setscheduler");
    /* Even at this priority it gets a whole slice now and then, which would hold the server up for milliseconds. */
    for (;; sched_yield())
        for (int i = 0; i < TURNS_BETWEEN_YIELDS; i++) *idle += end_turn();
}
