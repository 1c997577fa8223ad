/* Looking at paths that may lie on a mount whose server does not answer. Any call there blocks,
 * so ask first wherever the run can do without the path. */
#pragma once

#include "base/text.h"

/* False if the absolute path, or a link in it, leads to such a mount. A missing path answers.
 * It takes one call on the root's file system, and half a second at worst for each mount. */
bool path_answers(const char *absolute);
/* For a walk that has come as far as the real path's parent. It makes no call for other paths
 * than those of network and FUSE mounts. */
bool path_is_stalled_mount(const char *real);
/* A value of PATH less the folders that do not answer, each of which gets a warning. The result
 * lasts until the next call with another value. */
const char *search_path_answering(const char *search_path);
/* Opens `name` in `folder`, where it has the absolute `path`, without following a link. Fails
 * with ETIMEDOUT if it is a mount that does not answer. */
int open_if_answering(int folder, const char *name, const char *path, int flags);
