/* Compares an access with the grant, and keeps it as a refusal, as a use, or not at all. */
#pragma once

#include "monitor/trace/state.h"

void files_note(Tracer *tracer, const Access *access);
/* A rename or a hard link works only within one granted folder. Keeps the one that it needs. */
void files_note_move(Tracer *tracer, const Access *from, const Access *to);
