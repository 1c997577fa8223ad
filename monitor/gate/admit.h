/* Takes a launch through the exec gate. */
#pragma once

#include "monitor/plan/program.h"
#include "monitor/secrets/redact.h"

typedef struct {
    const Grant *grant;
    Program *program;
    const Redactor *redactor;
    const char *agent;
    Strings terms;        /* options that bear on the run and are not in the grant */
    const char *approval; /* out: the request that was left pending, or used up */
} Admission;

/* Fails with 126 if the command is refused, and with 75 if it waits for approval. */
bool gate_admit(Admission *admission);
/* The same ruling, with nobody asked and nothing logged. */
bool gate_foresee(const Admission *admission);
