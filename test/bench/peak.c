/* Prints one core's peak rate of 16-bit and 8-bit multiply-adds, in G a second. */
#include <stdio.h>
#include <time.h>

#ifdef __x86_64__

#define ROUNDS 20000000
#define CHAINS 12 /* independent sums, enough to hide the instruction's latency */

#define ROUND_OF(instruction)                                                                      \
    __asm__ volatile(".irp sum,16,17,18,19,20,21,22,23,24,25,26,27\n" instruction                  \
                     " %zmm30, %zmm31, %zmm\\sum\n.endr")

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double) time.tv_sec + (double) time.tv_nsec / 1e9;
}

static double rate(int bits)
{
    double start = now();
    for (int round = 0; round < ROUNDS; round++) {
        if (bits == 16)
            ROUND_OF("vpdpwssd");
        else
            ROUND_OF("vpdpbusd");
    }
    return 512.0 / bits * CHAINS * ROUNDS / (now() - start) / 1e9;
}

static void print_best_rate(int bits)
{
    double best = 0;
    for (int run = 0; run < 5; run++) {
        double next = rate(bits);
        best = next > best ? next : best;
    }
    printf("%d %f\n", bits, best);
}

#endif

int main(void)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx512vnni")) {
        print_best_rate(16);
        print_best_rate(8);
    }
#endif
    return 0;
}
