#include "monitor/run/options.h"

#include "monitor/output/spool.h"

enum { DEFAULT_WAIT_MS = 30000, DEFAULT_IDLE_MS = 24 * 3600 * 1000 };

const char *const write_mode_names[] = {"direct", "staged", "atomic", "ephemeral"};

Options options_default(void)
{
    return (Options){.request.flags = policy_empty("flags"),
                     .spool_limit = SPOOL_DEFAULT_LIMIT,
                     .idle_ms = DEFAULT_IDLE_MS,
                     .wait_ms = DEFAULT_WAIT_MS};
}
