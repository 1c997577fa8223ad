/* The kinds of key that list names: variables, secrets, system calls and ports. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_env, kind_syscalls, kind_ports;

bool port_parse(const char *text, unsigned *port);
/* Whether these bytes are letters, digits, _ or among `also`, and at least one. */
bool is_name(const char *text, size_t length, const char *also);
