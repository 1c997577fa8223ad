/* Compares an access with the grant, and keeps it as a refusal, as a use, or not at all. */
#pragma once

#include "launcher/trace/tracer.h"

void files_note(Tracer *tracer, const Access *access);
