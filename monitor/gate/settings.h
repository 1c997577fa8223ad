/* The operator's stored settings: one file in the state folder, with a section for all callers and
 * one for each --agent. An agent's security and ask replace the general ones; its list adds to
 * theirs. */
#pragma once

#include "policy/keys/policy.h"

enum { LONGEST_ELEVATION_MS = 24 * 3600000 };

typedef struct {
    Policy policy; /* only its exec_ keys are used */
    int64_t elevated_until_ms;
    Strings agents_apart; /* those with a security and ask of their own */
} Settings;

/* What holds for `agent`, which may be NULL. With no file, the gate is off. */
bool settings_load(const char *agent, Settings *settings);
bool settings_from_json(const cJSON *json, const char *agent, Settings *settings);
/* Lets `change` alter one section, while no other cordon can. */
bool settings_update(const char *agent, void (*change)(cJSON *section, const void *how),
                     const void *how);
