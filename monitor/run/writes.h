/* A launch's dealings with the user's files: targets, covers, and what becomes of its writes. */
#pragma once

#include "monitor/staging/journal.h"
#include "monitor/staging/stage.h"
#include "monitor/writes/snapshot.h"
#include "monitor/writes/targets.h"

typedef struct {
    Targets targets;
    Snapshot snapshot;
    Journal journal; /* its `changes` are the run's, in every mode */
    Stage stage;
    Strings appeared; /* new matches of `protect`, which a direct run cannot prevent */
} Writes;

struct Run;
/* Whether the writes are kept on disk, under a job. */
bool writes_need_job(const struct Run *run);
/* Before the sandbox starts, once it has, and once it has ended. */
bool writes_open(struct Run *run);
bool writes_begin(struct Run *run);
void writes_finish(struct Run *run);
/* For a run that will not exit 0: says so if it has committed all the same. */
void writes_explain_failure(const struct Run *run);
