/* Writes small models of every kind into the current folder, for the fuzzer to start from. */
#include <stdio.h>

#include "support/harness.h"
#include "support/host.h"
#include "support/stored.h"

static void fuzzer_seeds_are_written(Random *random)
{
    static int number;
    char name[32];
    Input input = any_input(random, random_wide_int(random, 3, 150), 4);
    TestHost host;
    Stored stored = {0};

    snprintf(name, sizeof(name), "seed-%d", number++);

    FILE *file = fopen(name, "wb");

    CHECK(store_input(host_open(&host, DEFAULT_SETUP), &input, &stored) && file &&
              fwrite(stored.bytes, stored.size, 1, file) == 1 && fclose(file) == 0,
          "could not write %s", name);
    host_close(&host);
}

int main(void)
{
    PROPERTY(fuzzer_seeds_are_written, 105);
    return exit_status();
}
