#include "monitor/plan/heap_sizes.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

/* What Node takes besides its old generation. */
enum { NODE_OVERHEAD_MIB = 64 };

HeapSettings heap_settings(int64_t memory)
{
    HeapSettings settings = {0};
    struct sysinfo host;
    if (memory == NO_LIMIT ||
        (sysinfo(&host) == 0 && (uint64_t)memory >= (uint64_t)host.totalram * host.mem_unit))
        return settings;
    int64_t mib = memory >> 20, old_space = MAX(mib / 2, mib * 3 / 4 - NODE_OVERHEAD_MIB);
    PUSH(settings,
         (HeapSetting){"JAVA_TOOL_OPTIONS", text_format("-XX:MaxRAM=%" PRId64 "m", mib), true});
    PUSH(settings, (HeapSetting){"NODE_OPTIONS",
                                 text_format("--max-old-space-size=%" PRId64, old_space), true});
    PUSH(settings, (HeapSetting){"GOMEMLIMIT", text_format("%" PRId64, memory / 10 * 8)});
    return settings;
}
