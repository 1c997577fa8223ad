/* Why a host refuses namespaces to an ordinary user, and what to do about it. */
#pragma once

#include "ipc/notice.h"

typedef struct {
    const char *cause, *fix;
} Diagnosis;

/* `error` is the cause where no better one is found. */
Diagnosis diagnose_host(HostSymptom symptom, const char *error);
/* The fix if it is a filter, and not the kernel, that keeps Landlock away; else NULL. */
const char *diagnose_landlock(void);
