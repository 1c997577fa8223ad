/* Staged changes as a patch that `git apply` accepts. */
#pragma once

#include "launcher/supervise/redact.h"
#include "launcher/workspace/journal.h"
#include "policy/grant.h"

/* Writes the patch into the journal's store. What a patch cannot hold is named in a # line. */
bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor);
