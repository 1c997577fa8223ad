/* Java reads no PEM bundle, only a key store of its own. */
#pragma once

#include "base/buffer.h"

/* A store in the JKS format, with the usual password, that trusts the certificates in `pem`. */
bool java_store_make(const char *pem, Buffer *store);
