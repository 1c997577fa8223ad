/* From the paths that a run used to the few rules that a person would write. */
#pragma once

#include "monitor/secrets/redact.h"
#include "monitor/trace/inputs.h"

/* Each rule has its real path, its spelling and its operations, all within the grant. */
Entries fold_uses(const Tracer *tracer, const Inputs *inputs, const Redactor *redactor);
/* A write target, spelled so that it is made as a folder if it is missing. */
const char *fold_spell_folder(const char *path);
/* Whether a declaration can hold the text: it is UTF-8, and has no secret in it. */
bool can_be_declared(const Redactor *redactor, const char *text);
