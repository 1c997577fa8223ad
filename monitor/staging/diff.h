/* Staged changes as a patch that `git apply` accepts. */
#pragma once

#include "monitor/secrets/redact.h"
#include "monitor/staging/journal.h"
#include "policy/grant/grant.h"

/* Writes the patch into the journal's store. What a patch cannot hold is named in a # line. */
bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor);
