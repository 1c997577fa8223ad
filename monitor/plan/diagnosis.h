/* Why a host refuses namespaces to an ordinary user, and what to do about it. */
#pragma once

typedef struct {
    const char *cause, *fix;
} Refusal;

/* `symptom` is the error that cordon met. */
Refusal refusal_diagnose(const char *symptom);
