/* Root owns the machine-wide files of /proc and needs no capability to write or chmod them, or to
 * read those that are kept from other users. */
#pragma once

#include "base/text.h"

/* Makes all but the processes' own folders read-only in the attached mount `proc`. The names that
 * other users cannot read are left for the caller to mask. Changes the working folder, and reports
 * through errno. */
bool proc_shield(int proc, Strings *to_mask);
