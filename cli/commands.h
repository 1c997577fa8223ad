/* The commands. Each returns cordon's exit status. */
#pragma once

#include "monitor/run/options.h"

int command_run(const Options *options);
int command_explain(const Options *options);
int command_learn(const Options *options);
int command_doctor(const Options *options);
int command_start(const Options *options);
int command_watch(const Options *options);
int command_logs(const Options *options);
int command_jobs(const Options *options);
int command_kill(const Options *options);
int command_prune(const Options *options);
int command_fs_list(const Options *options);
int command_fs_tree(const Options *options);
int command_fs_grep(const Options *options);
int command_fs_read(const Options *options);
int command_fs_write(const Options *options);
int command_fs_edit(const Options *options);
int command_fs_delete(const Options *options);
int command_diff(const Options *options);
int command_commit(const Options *options);
int command_discard(const Options *options);
int command_session_open(const Options *options);
int command_session_list(const Options *options);
int command_session_close(const Options *options);
int command_approvals_get(const Options *options);
int command_approvals_set(const Options *options);
int command_approvals_allow(const Options *options);
int command_approvals_approve(const Options *options);
int command_approvals_elevate(const Options *options);
int command_approvals_audit(const Options *options);

/* Waits for a job as long as --wait says, and prints what is new. */
int show_job(const Options *options, const char *id);
