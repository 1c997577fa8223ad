/* Staged changes as a patch that `git apply` accepts. */
#pragma once

#include "monitor/secrets/redact.h"
#include "monitor/staging/journal.h"
#include "monitor/workers/worker.h"
#include "policy/grant/grant.h"

/* Writes the patch into the journal's store. What a patch cannot hold is named in a # line. */
bool diff_store(const Journal *journal, const Grant *grant, const Redactor *redactor);
/* The same in two steps, so that the worker loads while the caller waits for the disk. The second
 * stops the worker. */
void diff_launch(Worker *worker);
bool diff_store_by(Worker *worker, const Journal *journal, const Grant *grant,
                   const Redactor *redactor);
