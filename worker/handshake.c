#include "worker/handshake.h"

#include "worker/authority.h"
#include "worker/roots.h"

static SSL_CTX *for_clients, *for_servers;

static GatewayLink *link_of(const SSL *ssl)
{
    return openssl.SSL_get_ex_data(ssl, 0);
}

/* The server is offered those of the client's protocols that the gateway can read. */
static int on_hello(SSL *ssl, int *, void *)
{
    static const char *const known[] = {"\2h2", "\10http/1.1"};
    GatewayLink *link = link_of(ssl);
    const unsigned char *offer;
    size_t length;
    AUTO_BUFFER common = {0};
    if (link->stage != LINK_HELLO)
        return SSL_CLIENT_HELLO_SUCCESS;
    if (openssl.SSL_client_hello_get0_ext(ssl, TLSEXT_TYPE_application_layer_protocol_negotiation,
                                          &offer, &length))
        for (size_t i = 0; i < COUNT(known); i++)
            if (memmem(offer, length, known[i], strlen(known[i])))
                buffer_add_text(&common, known[i]);
    if (openssl.SSL_set_alpn_protos(link->server.ssl, (unsigned char *)common.data,
                                    (unsigned)common.length) != 0)
        return SSL_CLIENT_HELLO_ERROR;
    link->stage = LINK_SERVER_HANDSHAKE;
    return SSL_CLIENT_HELLO_RETRY;
}

static int on_protocols(SSL *ssl, const unsigned char **chosen, unsigned char *length,
                        const unsigned char *, unsigned, void *)
{
    const GatewayLink *link = link_of(ssl);
    unsigned size = 0;
    if (!link->failure)
        openssl.SSL_get0_alpn_selected(link->server.ssl, chosen, &size);
    *length = (unsigned char)size;
    return size ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

bool handshake_chose_http2(const GatewayLink *link)
{
    const unsigned char *chosen;
    unsigned size = 0;
    if (link->client.ssl)
        openssl.SSL_get0_alpn_selected(link->client.ssl, &chosen, &size);
    return size == 2 && memcmp(chosen, "h2", size) == 0;
}

static SSL_CTX *new_context(const SSL_METHOD *method)
{
    SSL_CTX *context = must_have(openssl.SSL_CTX_new(method));
    if (!openssl.SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION))
        abort();
    openssl.SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET |
                                             SSL_OP_IGNORE_UNEXPECTED_EOF);
    openssl.SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE |
                                          SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                          SSL_MODE_RELEASE_BUFFERS);
    openssl.SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    openssl.SSL_CTX_set_read_ahead(context, 1);
    openssl.SSL_CTX_set_default_read_buffer_len(context, PEER_BUFFER / 2);
    return context;
}

/* This takes as long as a launch, so it waits for the first connection. */
static void make_contexts(void)
{
    for_clients = new_context(openssl.TLS_server_method());
    openssl.SSL_CTX_set_num_tickets(for_clients, 0);
    openssl.SSL_CTX_set_client_hello_cb(for_clients, on_hello, NULL);
    openssl.SSL_CTX_set_alpn_select_cb(for_clients, on_protocols, NULL);
    for_servers = new_context(openssl.TLS_client_method());
    openssl.SSL_CTX_set_verify(for_servers, SSL_VERIFY_PEER, NULL);
    openssl.SSL_CTX_set_cert_verify_callback(for_servers, roots_verify, NULL);
}

static bool expect_host(SSL *ssl, char *host)
{
    if (address_parse(host, &(Address){0}))
        return openssl.X509_VERIFY_PARAM_set1_ip_asc(openssl.SSL_get0_param(ssl), host);
    openssl.SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return openssl.SSL_set1_host(ssl, host) && openssl.SSL_set_tlsext_host_name(ssl, host);
}

void handshake_begin(GatewayLink *link)
{
    if (!for_clients)
        make_contexts();
    bool is_ready =
        peer_start_tls(&link->client, for_clients) && peer_start_tls(&link->server, for_servers) &&
        openssl.SSL_set_ex_data(link->client.ssl, 0, link) &&
        expect_host(link->server.ssl, link->host) && authority_equip(link->client.ssl, link->host);
    if (is_ready) {
        openssl.SSL_set_accept_state(link->client.ssl);
        openssl.SSL_set_connect_state(link->server.ssl);
    }
    link->stage = is_ready ? LINK_HELLO : LINK_FAILED;
}

static const char *last_error(void)
{
    const char *reason = openssl.ERR_reason_error_string(openssl.ERR_peek_last_error());
    return reason ? reason : "the connection was closed";
}

static void shake_with_server(GatewayLink *link)
{
    int result = openssl.SSL_do_handshake(link->server.ssl);
    const char *error = last_error();
    long verdict = openssl.SSL_get_verify_result(link->server.ssl);
    if (result != 1 && peer_must_wait(&link->server, result))
        return;
    link->stage = LINK_CLIENT_HANDSHAKE;
    link->origin.is_verified = result == 1 && verdict == X509_V_OK;
    if (link->origin.is_verified)
        return;
    const char *reason =
        verdict == X509_V_OK
            ? text_format("TLS with the server failed: %s", error)
            : text_format("the host's trust store does not vouch for the server: %s",
                          openssl.X509_verify_cert_error_string(verdict));
    link->failure = must_have(strdup(link_refuse(link, NULL, reason)));
    link->server.has_ended = link->server.is_shut = true;
}

static void report_distrust(const GatewayLink *link, const char *error)
{
    const char *text = text_format(
        "a client broke off TLS to %s (%s); cordon ends TLS for that host, so the client must "
        "trust $SSL_CERT_FILE",
        link->host, error);
    link_report(GATEWAY_WARNING, (GatewayNote){.text = text});
}

static void shake_with_client(GatewayLink *link)
{
    SSL *ssl = link->client.ssl;
    int result = openssl.SSL_do_handshake(ssl);
    const char *error = last_error();
    const char *name = openssl.SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
    if (name && !origin_is_named(&link->origin, name)) {
        link_refuse(link, NULL, text_format("its TLS names %.255s, another host", name));
        link->stage = LINK_FAILED;
    } else if (result == 1) {
        link->stage = LINK_OPEN;
    } else if (openssl.SSL_get_error(ssl, result) != SSL_ERROR_WANT_CLIENT_HELLO_CB &&
               !peer_must_wait(&link->client, result)) {
        if (strstr(error, "unknown ca") || strstr(error, "certificate"))
            report_distrust(link, error);
        link->stage = LINK_FAILED;
    }
    openssl.ERR_clear_error();
}

void handshake_step(GatewayLink *link)
{
    if (link->stage == LINK_HELLO)
        shake_with_client(link);
    if (link->stage == LINK_SERVER_HANDSHAKE)
        shake_with_server(link);
    if (link->stage == LINK_CLIENT_HANDSHAKE)
        shake_with_client(link);
}
