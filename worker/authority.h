/* The run's certificate authority. Its key is made here, and never leaves this process. */
#pragma once

#include "base/buffer.h"
#include "worker/libraries.h"

bool authority_create(void);
/* Its certificate, as PEM. */
const char *authority_certificate(void);
/* The same as DER, which the caller frees. Returns its length. */
int authority_encode(unsigned char **der);
/* Gives `ssl` a certificate for a name or an address, and its key. */
bool authority_equip(SSL *ssl, const char *host);
