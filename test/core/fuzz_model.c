/* libFuzzer's entry to the model reader. These bytes are the ones behind the checksum. */
#include <stdio.h>
#include <stdlib.h>

#include "support/harness.h"
#include "support/stored.h"

/* NOLINTNEXTLINE(readability-identifier-naming) */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    for (int version = 1; version <= LOF_MODEL_LATEST_VERSION; version++)
        try_model(version, bytes, size);
    if (case_failed()) {
        fflush(stdout);
        abort();
    }
    return 0;
}
