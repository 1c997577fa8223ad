/* The only place that reads the values of secrets. */
#pragma once

#include "monitor/secrets/redact.h"
#include "policy/grant/grant.h"

/* Teaches the redactor every secret that is named and set, and has `say` use it. With
 * `are_needed`, a granted secret that is unset or too short is an error. */
bool secrets_load(const Grant *grant, bool are_needed, Redactor *redactor);
/* Replaces secret:NAME in the arguments, for each granted NAME. */
Strings secrets_substitute(const Grant *grant, Strings words);
/* For errors outside a launch: redacts what --secret and the ceilings name. */
void secrets_load_without_grant(const Request *request, Redactor *redactor);
