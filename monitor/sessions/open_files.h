/* What the processes of a session have open. */
#pragma once

#include "base/text.h"

/* In the holder's user namespace, from which no other process can be inspected. The paths within
 * `folders`, sorted; among very many, not all. */
Strings open_files_within(Strings folders);
