/* The kinds of key that list names: variables, secrets, system calls and ports. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_env, kind_syscalls, kind_ports;

/* Whether an item !NAME of an `env` list holds this name back. */
bool variable_is_excepted(Entries list, const char *name);
bool port_parse(const char *text, unsigned *port);
/* Whether these bytes are letters, digits, _ or among `also`, and at least one. */
bool is_name(const char *text, size_t length, const char *also);
