/* Writes small models of every kind into the current folder, for the fuzzer to start from. */
#include <stdio.h>

#include "support/harness.h"
#include "support/host.h"
#include "support/stored.h"

static void fuzzer_seeds_are_written(Random *random)
{
    static int number;
    char name[32];
    TestHost host;
    Stored stored = {0};

    snprintf(name, sizeof(name), "seed-%d", number++);

    FILE *file = fopen(name, "wb");

    CHECK(store_any_model(random, host_open(&host, DEFAULT_SETUP), &stored) && file &&
              fwrite(stored.bytes, stored.size, 1, file) == 1 && fclose(file) == 0,
          "could not write %s", name);
    host_close(&host);
}

int main(void)
{
    PROPERTY(fuzzer_seeds_are_written, 140);
    return exit_status();
}
