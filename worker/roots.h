/* The host's trusted certificates. OpenSSL takes longer to parse them all than a short command
 * takes to run, so each is parsed only when a server's chain names it. */
#pragma once

#include "worker/libraries.h"

typedef struct {
    unsigned char *der;
    long length;
    bool is_parsed;
} Root;

/* Adds the certificates in `pem`, passing over what is damaged. */
void roots_add(const char *pem);
const Root *roots_all(size_t *count);
/* For SSL_CTX_set_cert_verify_callback. */
int roots_verify(X509_STORE_CTX *check, void *);
