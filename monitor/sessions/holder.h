/* The process that keeps a session's namespaces, and with them its scratch folders, its loopback
 * and its relay. It starts nothing: a command's monitor enters its namespaces by itself. */
#pragma once

#include "monitor/sessions/record.h"

/* With the turn. Returns once the holder is ready, or has failed. */
bool holder_start(const Session *session, const Grant *grant);
/* Without the turn. Returns once the holder and every command are gone. */
bool holder_stop(const Session *session);
