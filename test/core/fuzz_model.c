/* libFuzzer's entry to the model reader. These bytes are the ones behind the checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "support/harness.h"
#include "support/stored.h"

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    try_model(bytes, size);
    if (case_failed()) {
        fflush(stdout);
        abort();
    }
    return 0;
}
