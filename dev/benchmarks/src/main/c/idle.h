/* Counts the time for which a core has nothing to do, while a program spins on it. The kernel cannot tell that, and it
 * may charge an interrupt's work to whichever program it interrupts.
 */
#include <time.h>

/* A turn of a spin that takes longer was interrupted, by the kernel or by another process. */
static const double LONGEST_IDLE_TURN = 2e-6;

static double seconds(clockid_t clock) {
    struct timespec t;
    must(clock_gettime(clock, &t), "clock_gettime");
    return t.tv_sec + t.tv_nsec / 1e9;
}

/* Ends a turn of the spin, and returns its seconds, or 0 if it was interrupted. */
static double end_turn(void) {
    static double last;
    double now = seconds(CLOCK_MONOTONIC), turn = now - last;
    last = now;
    return turn < LONGEST_IDLE_TURN ? turn : 0;
}
