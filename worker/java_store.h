/* Java reads no PEM bundle, only a key store of its own. */
#pragma once

#include "base/buffer.h"

/* A store in the JKS format, with the usual password. It has the run's authority, and the entries
 * of the store in `file` or, if that is -1, the host's roots. It is left empty if `file`
 * cannot be read. */
bool java_store_make(int file, Buffer *store);
