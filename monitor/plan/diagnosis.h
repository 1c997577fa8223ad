/* Why a host refuses namespaces to an ordinary user, and what to do about it. */
#pragma once

typedef struct {
    const char *cause, *fix;
} Diagnosis;

/* `symptom` is the error that cordon met. */
Diagnosis diagnose_host(const char *symptom);
