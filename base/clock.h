#pragma once

#include <stdint.h>

/* Milliseconds on a clock that never steps. */
int64_t clock_ms(void);
/* Milliseconds since 1970. */
int64_t wall_clock_ms(void);
