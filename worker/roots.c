#include "worker/roots.h"

#include <string.h>

#include "base/arena.h"

static Root *roots;
static size_t root_count;

void roots_add(const char *pem)
{
    for (const char *end = pem + strlen(pem); (pem = strstr(pem, "-----BEGIN")); pem++) {
        BIO *source = must_have(openssl.BIO_new_mem_buf(pem, (int)(end - pem)));
        char *label, *header;
        Root root = {0};
        if (openssl.PEM_read_bio(source, &label, &header, &root.der, &root.length)) {
            roots = must_have(reallocarray(roots, root_count + 1, sizeof *roots));
            roots[root_count++] = root;
            openssl.OPENSSL_free(label);
            openssl.OPENSSL_free(header);
        }
        openssl.BIO_free(source);
    }
    openssl.ERR_clear_error();
}

const Root *roots_all(size_t *count)
{
    *count = root_count;
    return roots;
}

static bool parse_issuers(X509_STORE *store, const X509 *certificate);

static void parse(X509_STORE *store, Root *root)
{
    const unsigned char *der = root->der;
    X509 *parsed = root->is_parsed ? NULL : openssl.d2i_X509(NULL, &der, root->length);
    root->is_parsed = true;
    if (parsed && openssl.X509_STORE_add_cert(store, parsed))
        parse_issuers(store, parsed);
    openssl.X509_free(parsed);
}

/* Parses those that hold the bytes of its issuer's name. Returns whether there are any. */
static bool parse_issuers(X509_STORE *store, const X509 *certificate)
{
    const unsigned char *name;
    size_t length;
    bool is_named = false;
    if (!openssl.X509_NAME_get0_der(openssl.X509_get_issuer_name(certificate), &name, &length))
        return false;
    for (size_t i = 0; i < root_count; i++) {
        if (memmem(roots[i].der, (size_t)roots[i].length, name, length)) {
            parse(store, &roots[i]);
            is_named = true;
        }
    }
    return is_named;
}

/* If none is named, one may still have the same name in another encoding. */
int roots_verify(X509_STORE_CTX *check, void *)
{
    X509_STORE *store = openssl.X509_STORE_CTX_get0_store(check);
    const OPENSSL_STACK *chain = (const void *)openssl.X509_STORE_CTX_get0_untrusted(check);
    bool is_named = false;
    for (int i = 0; i < openssl.OPENSSL_sk_num(chain); i++)
        is_named |= parse_issuers(store, openssl.OPENSSL_sk_value(chain, i));
    for (size_t i = 0; !is_named && i < root_count; i++)
        parse(store, &roots[i]);
    openssl.ERR_clear_error();
    return openssl.X509_verify_cert(check);
}
