#include "worker/java_store.h"

#include <arpa/inet.h>

#include "base/fd.h"
#include "base/text.h"
#include "ipc/gateway.h"
#include "worker/authority.h"
#include "worker/roots.h"

/* The store ends with a digest of the password in UTF-16, a fixed phrase, and itself. */
static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
static const char magic[] = "\xfe\xed\xfe\xed\0\0\0\2"; /* of version 2 */

enum { TRUSTED_CERTIFICATE = 2, SHA1_SIZE = 20 };
enum { COUNT_AT = sizeof salt - 1 + sizeof magic - 1, HEAD_SIZE = sizeof magic - 1 + 4 };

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
    for (size_t i = 0; i < count; i++)
        add_entry(store, text_format("root%zu", i), roots[i].der, (size_t)roots[i].length);
}

/* Steps to the contents of the DER value at `at`, and returns their length, or -1. */
static long enter_value(const unsigned char **at, const unsigned char *end, int tag)
{
    long length;
    int found, class;
    return openssl.ASN1_get_object(at, &length, &found, &class, end - *at) & 0x80 || found != tag
               ? -1
               : length;
}

/* From JDK 18 on, cacerts is in PKCS #12 with nothing encrypted. PKCS12_parse would decode every
 * key, which takes longer than a launch. */
static bool start_with_pkcs12(Buffer *store, const Buffer *file)
{
    static const char x509_certificate[] = "\x06\x0a\x2a\x86\x48\x86\xf7\x0d\x01\x09\x16\x01";
    static const char encrypted_data[] = "\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x06";
    const unsigned char *at = (const void *)file->data, *end = at + file->length;
    size_t count = 0;
    if (memmem(at, file->length, encrypted_data, sizeof encrypted_data - 1))
        return false;
    while ((at = memmem(at, (size_t)(end - at), x509_certificate, sizeof x509_certificate - 1))) {
        at += sizeof x509_certificate - 1;
        long length =
            enter_value(&at, end, 0) < 0 ? -1 : enter_value(&at, end, V_ASN1_OCTET_STRING);
        if (length < 0)
            return false;
        add_entry(store, text_format("own%zu", count++), at, (size_t)length);
        at += length;
    }
    return count;
}

static bool start_with_file(Buffer *store, int fd)
{
    AUTO_BUFFER file = {0};
    if (!read_up_to(fd, GATEWAY_LARGEST_STORE / 2, &file) || file.length < HEAD_SIZE + SHA1_SIZE ||
        file.length >= GATEWAY_LARGEST_STORE / 2)
        return false;
    if (memcmp(file.data, magic, sizeof magic - 1) != 0)
        return start_with_pkcs12(store, &file);
    buffer_truncate(store, sizeof salt - 1);
    buffer_add(store, file.data, file.length - SHA1_SIZE);
    return true;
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
    buffer_add(store, magic, sizeof magic - 1);
    add_number(store, 0, 4);
    if (file < 0) {
        start_with_roots(store);
    } else if (!start_with_file(store, file)) {
        buffer_truncate(store, 0);
        return true;
    }
    if (!add_authority(store) ||
        !openssl.EVP_Digest(store->data, store->length, digest, NULL, openssl.EVP_sha1(), NULL))
        return false;
    buffer_drop_front(store, sizeof salt - 1);
    buffer_add(store, digest, sizeof digest);
    return true;
}
