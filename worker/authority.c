#include "worker/authority.h"

#include "base/error.h"
#include "base/text.h"
#include "policy/keys/http.h"

enum { DAY = 24 * 60 * 60, VALID_DAYS = 365, KEPT_LEAVES = 64 };

typedef struct {
    const char *name, *value;
} Extension;

static EVP_PKEY *authority_key, *leaf_key;
static X509 *authority;

static bool add_extensions(X509 *certificate, X509 *issuer, const Extension *extension)
{
    X509V3_CTX context = {0};
    bool is_added = true;
    openssl.X509V3_set_ctx(&context, issuer, certificate, NULL, NULL, 0);
    for (; is_added && extension->name; extension++) {
        X509_EXTENSION *made =
            openssl.X509V3_EXT_nconf(NULL, &context, extension->name, extension->value);
        is_added = made && openssl.X509_add_ext(certificate, made, -1);
        openssl.X509_EXTENSION_free(made);
    }
    return is_added;
}

/* X509_set_pubkey would first load every encoder, which takes longer than all the rest. */
static bool set_key(X509 *certificate, EVP_PKEY *key)
{
    unsigned char *point = NULL;
    size_t length = openssl.EVP_PKEY_get1_encoded_public_key(key, &point);
    if (length && openssl.X509_PUBKEY_set0_param(
                      openssl.X509_get_X509_PUBKEY(certificate),
                      openssl.OBJ_nid2obj(NID_X9_62_id_ecPublicKey), V_ASN1_OBJECT,
                      openssl.OBJ_nid2obj(NID_X9_62_prime256v1), point, (int)length))
        return true;
    openssl.OPENSSL_free(point);
    return false;
}

/* The first one signs itself. A name has the serial number in it, so that no two runs share one. */
static X509 *issue(const char *title, EVP_PKEY *key, const Extension *extensions)
{
    X509 *made = must_have(openssl.X509_new()), *issuer = authority ? authority : made;
    uint64_t serial = 0;
    bool is_random = openssl.RAND_bytes((unsigned char *)&serial, sizeof serial) == 1;
    const char *name = text_format("%s %08x", title, (unsigned)serial);
    if (is_random && key && openssl.X509_set_version(made, X509_VERSION_3) &&
        openssl.ASN1_INTEGER_set_uint64(openssl.X509_get_serialNumber(made), serial | 1) &&
        openssl.X509_gmtime_adj(openssl.X509_getm_notBefore(made), -DAY) &&
        openssl.X509_gmtime_adj(openssl.X509_getm_notAfter(made), (long)VALID_DAYS * DAY) &&
        openssl.X509_NAME_add_entry_by_txt(openssl.X509_get_subject_name(made), "CN", MBSTRING_ASC,
                                           (const unsigned char *)name, -1, -1, 0) &&
        openssl.X509_set_issuer_name(made, openssl.X509_get_subject_name(issuer)) &&
        (authority ? openssl.X509_set_pubkey(made, key) : set_key(made, key)) &&
        add_extensions(made, issuer, extensions) &&
        openssl.X509_sign(made, authority_key, openssl.EVP_sha256()))
        return made;
    openssl.X509_free(made);
    return NULL;
}

static EVP_PKEY *new_key(void)
{
    return openssl.EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256");
}

bool authority_create(void)
{
    static const Extension extensions[] = {
        {"basicConstraints", "critical,CA:TRUE,pathlen:0"},
        {"keyUsage", "critical,keyCertSign,cRLSign"},
        {"subjectKeyIdentifier", "hash"},
        {0},
    };
    /* The usual generator would likewise load every cipher. */
    if (openssl.RAND_set_DRBG_type(NULL, "HASH-DRBG", NULL, NULL, "SHA256"))
        authority_key = new_key();
    authority = issue("cordon run", authority_key, extensions);
    return authority || fail("OpenSSL cannot make the run's certificate authority");
}

const char *authority_certificate(void)
{
    BIO *memory = must_have(openssl.BIO_new(openssl.BIO_s_mem()));
    char text[2048];
    int length = openssl.PEM_write_bio_X509(memory, authority)
                     ? openssl.BIO_read(memory, text, sizeof text)
                     : 0;
    openssl.BIO_free(memory);
    return text_copy(text, length > 0 ? (size_t)length : 0);
}

int authority_encode(unsigned char **der)
{
    return openssl.i2d_X509(authority, der);
}

/* A client that dials the loopback by its address states no name. */
static const char *names_of(const char *host)
{
    const char *kind = address_parse(host, &(Address){0}) ? "IP" : "DNS";
    return text_format("%s:%s%s", kind, host,
                       host_is_loopback(host) ? ",DNS:localhost,IP:127.0.0.1,IP:::1" : "");
}

static X509 *issue_leaf(const char *host)
{
    const Extension extensions[] = {
        {"basicConstraints", "critical,CA:FALSE"},
        {"keyUsage", "critical,digitalSignature"},
        {"extendedKeyUsage", "serverAuth"},
        {"subjectKeyIdentifier", "hash"},
        {"authorityKeyIdentifier", "keyid:always"},
        {"subjectAltName", names_of(host)},
        {0},
    };
    leaf_key = leaf_key ? leaf_key : new_key();
    return issue("cordon gateway", leaf_key, extensions);
}

bool authority_equip(SSL *ssl, const char *host)
{
    static struct {
        char *host;
        X509 *certificate;
    } leaves[KEPT_LEAVES];
    __auto_type leaf = &leaves[text_hash(host) % KEPT_LEAVES];
    if (!leaf->certificate || !text_equal(leaf->host, host)) {
        free(leaf->host);
        openssl.X509_free(leaf->certificate);
        leaf->host = must_have(strdup(host));
        leaf->certificate = issue_leaf(host);
    }
    return leaf->certificate && openssl.SSL_use_certificate(ssl, leaf->certificate) == 1 &&
           openssl.SSL_use_PrivateKey(ssl, leaf_key) == 1;
}
