/* The kinds of key that list names: variables, secrets, system calls and ports. */
#pragma once

#include "policy/keys/key.h"

extern const Kind kind_env, kind_secrets, kind_syscalls, kind_ports;

bool port_parse(const char *text, unsigned *port);
