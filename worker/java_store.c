#include "worker/java_store.h"

#include <arpa/inet.h>

#include "base/fd.h"
#include "base/text.h"
#include "ipc/gateway.h"
#include "worker/authority.h"
#include "worker/roots.h"

/* The store ends with a digest of the password in UTF-16, a fixed phrase, and itself. */
static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";

enum { TRUSTED_CERTIFICATE = 2, SHA1_SIZE = 20 };
enum { COUNT_AT = sizeof salt - 1 + sizeof JAVA_STORE_MAGIC - 1, ENTRIES_AT = COUNT_AT + 4 };

static void add_number(Buffer *out, uint64_t value, int size)
{
    for (int shift = 8 * (size - 1); shift >= 0; shift -= 8)
        buffer_add(out, &(unsigned char){(unsigned char)(value >> shift)}, 1);
}

static void add_sized(Buffer *out, const void *bytes, size_t length, int size)
{
    add_number(out, length, size);
    buffer_add(out, bytes, length);
}

static void add_entry(Buffer *store, const char *alias, const unsigned char *der, size_t length)
{
    uint32_t count;
    memcpy(&count, store->data + COUNT_AT, sizeof count);
    memcpy(store->data + COUNT_AT, &(uint32_t){htonl(ntohl(count) + 1)}, sizeof count);
    add_number(store, TRUSTED_CERTIFICATE, 4);
    add_sized(store, alias, strlen(alias), 2);
    add_number(store, 0, 8); /* the date */
    add_sized(store, "X.509", strlen("X.509"), 2);
    add_sized(store, der, length, 4);
}

static void start_with_roots(Buffer *store)
{
    size_t count;
    const Root *roots = roots_all(&count);
    buffer_add(store, JAVA_STORE_MAGIC, sizeof JAVA_STORE_MAGIC - 1);
    add_number(store, 0, 4);
    for (size_t i = 0; i < count; i++)
        add_entry(store, text_format("root%zu", i), roots[i].der, (size_t)roots[i].length);
}

/* An alias that is there already, as under another cordon, would be replaced: hence the hash. */
static bool add_authority(Buffer *store)
{
    unsigned char *der = NULL;
    int length = authority_encode(&der);
    if (length > 0)
        add_entry(store, text_format("cordon-%x", (unsigned)text_hash(authority_certificate())),
                  der, (size_t)length);
    openssl.OPENSSL_free(der);
    return length > 0;
}

bool java_store_make(int file, Buffer *store)
{
    unsigned char digest[SHA1_SIZE];
    buffer_add(store, salt, sizeof salt - 1);
    if (file < 0)
        start_with_roots(store);
    else if (read_up_to(file, GATEWAY_LARGEST_STORE, store) &&
             store->length >= ENTRIES_AT + SHA1_SIZE)
        buffer_truncate(store, store->length - SHA1_SIZE);
    else
        return false;
    if (!add_authority(store) ||
        !openssl.EVP_Digest(store->data, store->length, digest, NULL, openssl.EVP_sha1(), NULL))
        return false;
    buffer_drop_front(store, sizeof salt - 1);
    buffer_add(store, digest, sizeof digest);
    return true;
}
