/* Takes a link through its stages. */
#pragma once

#include "worker/link.h"

typedef enum { CARRY_WAITS, CARRY_HAS_MORE, CARRY_IS_DONE } Carried;

/* Does a bounded amount of work. With `is_closing`, nobody is left to read a response. */
Carried link_carry(GatewayLink *link, bool is_closing);
void link_free(GatewayLink *link);
