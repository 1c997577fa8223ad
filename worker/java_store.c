#include "worker/java_store.h"

#include "base/text.h"
#include "worker/libraries.h"

enum { VERSION = 2, TRUSTED_CERTIFICATE = 2, SHA1_SIZE = 20 };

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

static size_t add_entries(const char *pem, Buffer *entries)
{
    BIO *source = must_have(openssl.BIO_new_mem_buf(pem, -1));
    size_t count = 0;
    char *label, *header;
    unsigned char *der;
    for (long length; openssl.PEM_read_bio(source, &label, &header, &der, &length);) {
        const char *alias = text_format("root%zu", count++);
        add_number(entries, TRUSTED_CERTIFICATE, 4);
        add_sized(entries, alias, strlen(alias), 2);
        add_number(entries, 0, 8); /* the date */
        add_sized(entries, "X.509", strlen("X.509"), 2);
        add_sized(entries, der, (size_t)length, 4);
        openssl.OPENSSL_free(label);
        openssl.OPENSSL_free(header);
        openssl.OPENSSL_free(der);
    }
    openssl.BIO_free(source);
    return count;
}

/* The store ends with a digest of the password in UTF-16, a fixed phrase, and itself. */
bool java_store_make(const char *pem, Buffer *store)
{
    static const char salt[] = "\0c\0h\0a\0n\0g\0e\0i\0tMighty Aphrodite";
    AUTO_BUFFER entries = {0};
    unsigned char digest[SHA1_SIZE];
    buffer_add(store, salt, sizeof salt - 1);
    add_number(store, 0xfeedfeed, 4);
    add_number(store, VERSION, 4);
    add_number(store, add_entries(pem, &entries), 4);
    buffer_add(store, entries.data, entries.length);
    if (!openssl.EVP_Digest(store->data, store->length, digest, NULL, openssl.EVP_sha1(), NULL))
        return false;
    buffer_drop_front(store, sizeof salt - 1);
    buffer_add(store, digest, sizeof digest);
    return true;
}
