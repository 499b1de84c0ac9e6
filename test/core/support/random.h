/* Seeded random numbers. */
#ifndef TEST_RANDOM_H
#define TEST_RANDOM_H

#include <stdbool.h>
#include <stdint.h>

#define LENGTH(array) ((int) (sizeof(array) / sizeof((array)[0])))

typedef struct Random {
    uint64_t state;
    uint64_t turn;
} Random;

Random random_from(uint64_t seed);

/* Scrambles a word: distinct words stay distinct. */
uint64_t mix_bits(uint64_t word);

/* A choice among count that goes round with the seed, so that consecutive seeds cover them all. */
int random_turn(Random *random, int count);

/* Ranges include both ends. The "wide" forms are uniform in the logarithm. */
int random_int(Random *random, int low, int high);
int random_wide_int(Random *random, int low, int high);
double random_real(Random *random, double low, double high);
double random_wide_real(Random *random, double low, double high);

double random_normal(Random *random);
double random_sign(Random *random);
bool random_chance(Random *random, double probability);

#define RANDOM_PICK(random, array) ((array)[random_int(random, 0, LENGTH(array) - 1)])

#endif
