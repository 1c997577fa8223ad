/* Telling the caller what was refused or could not be reached, and what would change that. */
#pragma once

#include "monitor/net/state.h"

void network_deny(Network *network, const char *host, unsigned port, const char *key,
                  const char *reason);
void network_deny_unlisted(Network *network, const char *host, unsigned port);
/* A warning that the command can provoke any number of times. */
void network_warn(const char *format, ...) PRINTF(1);
/* Whether the caller reaches the web through a proxy that cordon was not told to use. Behind one,
 * the host's resolver and a direct connection may give nothing but silence. */
bool network_has_unused_proxy(const Network *network);
enum { PATIENCE_BEHIND_PROXY_MS = 4000 };
void network_blame_proxy(Network *network, const char *host);
/* For an address that the guard keeps `host` from. */
void network_deny_private(Network *network, const char *host, Endpoint endpoint, const char *class);
/* One line with the refused hosts and what would grant them; a warning, unless it explains
 * a failure. */
void network_say_refusals(const Grant *grant, const Attempts *denied, bool has_failed);
/* For --fail-on-denied: fails a run that has succeeded although something was refused. */
void network_fail_if_denied(const Attempts *denied, Outcome *outcome);
