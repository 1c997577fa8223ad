/* libFuzzer's way in. FUZZ_TARGET names the target. */
#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *name = getenv("FUZZ_TARGET");
    const Target *target = targets;
    while (name && target->name && !text_equal(target->name, name))
        target++;
    require(name && target->name, "FUZZ_TARGET names a folder of tests/fuzz/corpus");
    target->check((const char *)bytes, length);
    arena_reset();
    return 0;
}
