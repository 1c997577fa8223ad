#include "worker/hello_name.h"

#include "base/error.h"
#include "worker/libraries.h"
#include "worker/names.h"

static SSL_CTX *context;
static Reading reading;

/* The list holds one name: its own length, the name's type, and the name's length come first. */
static bool state_server_name(const unsigned char *list, size_t length)
{
    enum { NAME_AT = 5 };
    return length > NAME_AT && (size_t)(list[0] << 8 | list[1]) == length - 2 &&
           list[2] == TLSEXT_NAMETYPE_host_name &&
           (size_t)(list[3] << 8 | list[4]) == length - NAME_AT &&
           name_state((const char *)list + NAME_AT, length - NAME_AT, reading.names);
}

/* Ends the handshake there: nothing is negotiated. */
static int on_hello(SSL *session, int *, void *)
{
    const unsigned char *list;
    size_t length;
    if (!openssl.SSL_client_hello_get0_ext(session, TLSEXT_TYPE_server_name, &list, &length) ||
        state_server_name(list, length))
        reading.kind = READING_WHOLE;
    return SSL_CLIENT_HELLO_ERROR;
}

Reading hello_read(const char *bytes, size_t length)
{
    reading = (Reading){READING_MALFORMED};
    SSL *session = openssl.SSL_new(context);
    BIO *in = openssl.BIO_new(openssl.BIO_s_mem()), *out = openssl.BIO_new(openssl.BIO_s_mem());
    if (session && in && out && openssl.BIO_write(in, bytes, (int)length) == (int)length) {
        openssl.SSL_set_bio(session, in, out);
        in = out = NULL;
        openssl.SSL_set_accept_state(session);
        if (openssl.SSL_get_error(session, openssl.SSL_do_handshake(session)) ==
            SSL_ERROR_WANT_READ)
            reading.kind = READING_PARTIAL;
    }
    openssl.BIO_free(in);
    openssl.BIO_free(out);
    openssl.SSL_free(session);
    openssl.ERR_clear_error();
    return reading.kind == READING_WHOLE ? reading : (Reading){reading.kind};
}

/* OpenSSL sets parts of itself up on first use, with calls that the filter lacks. */
bool hello_prepare(Message *)
{
    static const char least_hello[] = "\x16\3\1\0\x2d\1\0\0\x29\3\3"
                                      "thirty-two bytes, none at random"
                                      "\0\0\2\0\x2f\1\0";
    if (context)
        return true;
    if (!library_load_openssl())
        return false;
    context = openssl.SSL_CTX_new(openssl.TLS_server_method());
    if (context)
        openssl.SSL_CTX_set_client_hello_cb(context, on_hello, NULL);
    return (context && hello_read(least_hello, sizeof least_hello - 1).kind == READING_WHOLE) ||
           fail("OpenSSL cannot read a ClientHello");
}

void hello_serve(Message *request, Message *reply)
{
    Reading found = hello_read(request->body.data, request->body.length);
    buffer_add(&reply->body, &found, sizeof found);
}
