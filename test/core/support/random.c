#include "random.h"

#include <math.h>

Random random_from(uint64_t seed)
{
    return (Random){.state = mix_bits(seed), .turn = seed};
}

/* SplitMix64's finaliser. */
uint64_t mix_bits(uint64_t word)
{
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9U;
    word = (word ^ (word >> 27)) * 0x94d049bb133111ebU;
    return word ^ (word >> 31);
}

static double unit(Random *random)
{
    random->state += 0x9e3779b97f4a7c15U;
    return (double) (mix_bits(random->state) >> 11) * 0x1p-53;
}

int random_turn(Random *random, int count)
{
    int choice = (int) (random->turn % count);

    random->turn /= count;
    return choice;
}

int random_int(Random *random, int low, int high)
{
    return low + (int) (unit(random) * (high - low + 1));
}

int random_wide_int(Random *random, int low, int high)
{
    return (int) random_wide_real(random, low + 0.001, high + 0.999);
}

double random_real(Random *random, double low, double high)
{
    return low + unit(random) * (high - low);
}

double random_wide_real(Random *random, double low, double high)
{
    return exp(random_real(random, log(low), log(high)));
}

double random_normal(Random *random)
{
    double radius = sqrt(-2 * log(1 - unit(random)));

    return radius * cos(2 * M_PI * unit(random));
}

double random_sign(Random *random)
{
    return random_chance(random, 0.5) ? 1 : -1;
}

bool random_chance(Random *random, double probability)
{
    return unit(random) < probability;
}
