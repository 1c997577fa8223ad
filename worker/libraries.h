/* The libraries that only some workers need. Linking to them would slow every launch, so a worker
 * loads them before it is confined, and calls them through these tables: openssl.SSL_read(...).
 * That also works for a macro whose expansion starts with a listed function. */
#pragma once

#include <http_parser.h>
#include <nghttp2/nghttp2.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdbool.h>

/* clang-format off */
#define OPENSSL_FUNCTIONS(F) \
    F(OPENSSL_init_ssl) F(CRYPTO_free) F(RAND_bytes) F(ERR_clear_error) F(ERR_peek_last_error) \
    F(ERR_reason_error_string) F(EVP_EncodeBlock) F(EVP_DecodeBlock) \
    F(BIO_new) F(BIO_free) F(BIO_s_mem) F(BIO_new_mem_buf) F(BIO_ctrl) F(BIO_read) F(BIO_write) \
    F(TLS_server_method) F(TLS_client_method) F(SSL_CTX_new) F(SSL_CTX_free) F(SSL_CTX_ctrl) \
    F(SSL_CTX_set_options) F(SSL_CTX_set_client_hello_cb) F(SSL_CTX_set_alpn_select_cb) \
    F(SSL_CTX_set_verify) F(SSL_CTX_set_num_tickets) \
    F(SSL_new) F(SSL_free) F(SSL_ctrl) F(SSL_set_bio) F(SSL_set_rfd) F(SSL_set_accept_state) \
    F(SSL_set_connect_state) F(SSL_do_handshake) F(SSL_get_error) F(SSL_read) F(SSL_write) \
    F(SSL_shutdown) F(SSL_has_pending) F(SSL_set_ex_data) F(SSL_get_ex_data) \
    F(SSL_client_hello_get0_ext) F(SSL_get_servername) F(SSL_set_alpn_protos) \
    F(SSL_get0_alpn_selected) F(SSL_select_next_proto) F(SSL_set1_host) F(SSL_get0_param) \
    F(SSL_set_hostflags) F(SSL_get_verify_result) F(SSL_use_certificate) F(SSL_use_PrivateKey) \
    F(EVP_PKEY_Q_keygen) F(EVP_PKEY_free) F(EVP_sha256) F(ASN1_INTEGER_set_uint64) \
    F(X509_new) F(X509_free) F(X509_set_version) F(X509_get_serialNumber) F(X509_gmtime_adj) \
    F(X509_getm_notBefore) F(X509_getm_notAfter) F(X509_get_subject_name) \
    F(X509_set_issuer_name) F(X509_NAME_add_entry_by_txt) F(X509_set_pubkey) F(X509_sign) \
    F(X509V3_set_ctx) F(X509V3_EXT_nconf) F(X509_add_ext) F(X509_EXTENSION_free) \
    F(X509_STORE_add_cert) F(X509_VERIFY_PARAM_set1_ip_asc) F(X509_verify_cert_error_string) \
    F(d2i_X509) F(i2d_X509) F(PEM_write_bio_X509) F(PEM_read_bio) F(EVP_Digest) F(EVP_sha1) \
    F(RAND_set_DRBG_type) F(EVP_PKEY_get1_encoded_public_key) F(X509_get_X509_PUBKEY) \
    F(X509_PUBKEY_set0_param) F(OBJ_nid2obj) F(SSL_CTX_set_cert_verify_callback) \
    F(X509_STORE_CTX_get0_store) F(X509_STORE_CTX_get0_untrusted) F(X509_verify_cert) \
    F(X509_get_issuer_name) F(X509_NAME_get0_der) F(OPENSSL_sk_num) F(OPENSSL_sk_value) \
    F(CRYPTO_memcmp) F(SSL_CTX_set_default_read_buffer_len) F(SSL_set0_wbio) F(BIO_meth_new) \
    F(BIO_meth_set_write) F(BIO_meth_set_ctrl) F(BIO_set_data) F(BIO_get_data) F(BIO_set_flags) \
    F(BIO_clear_flags) F(ASN1_get_object)

#define HTTP_PARSER_FUNCTIONS(F) \
    F(http_parser_init) F(http_parser_execute) F(http_parser_pause) F(http_should_keep_alive) \
    F(http_method_str) F(http_errno_description) F(http_parser_url_init) F(http_parser_parse_url) \
    F(http_parser_set_max_header_size)

#define NGHTTP2_FUNCTIONS(F) \
    F(nghttp2_session_callbacks_new) F(nghttp2_session_callbacks_del) \
    F(nghttp2_session_callbacks_set_on_begin_headers_callback) \
    F(nghttp2_session_callbacks_set_on_header_callback) \
    F(nghttp2_session_callbacks_set_on_frame_recv_callback) \
    F(nghttp2_session_callbacks_set_on_frame_send_callback) \
    F(nghttp2_session_callbacks_set_on_data_chunk_recv_callback) \
    F(nghttp2_session_callbacks_set_on_stream_close_callback) \
    F(nghttp2_option_new) F(nghttp2_option_del) F(nghttp2_option_set_no_auto_window_update) \
    F(nghttp2_option_set_no_closed_streams) F(nghttp2_session_server_new2) \
    F(nghttp2_session_client_new2) F(nghttp2_session_del) F(nghttp2_session_mem_recv) \
    F(nghttp2_session_mem_send) F(nghttp2_session_want_read) F(nghttp2_session_want_write) \
    F(nghttp2_session_get_stream_user_data) F(nghttp2_session_set_stream_user_data) \
    F(nghttp2_session_consume_connection) F(nghttp2_session_consume_stream) \
    F(nghttp2_session_set_local_window_size) F(nghttp2_session_resume_data) \
    F(nghttp2_session_get_last_proc_stream_id) F(nghttp2_submit_settings) \
    F(nghttp2_submit_request) F(nghttp2_submit_response) F(nghttp2_submit_headers) \
    F(nghttp2_submit_trailer) F(nghttp2_submit_rst_stream) F(nghttp2_submit_goaway) \
    F(nghttp2_session_get_outbound_queue_size)
/* clang-format on */

#define LIBRARY_POINTER(name) __typeof__(name) *name;
extern struct OpenSsl {
    OPENSSL_FUNCTIONS(LIBRARY_POINTER)
} openssl;
extern struct HttpParser {
    HTTP_PARSER_FUNCTIONS(LIBRARY_POINTER)
} http1;
extern struct Nghttp2 {
    NGHTTP2_FUNCTIONS(LIBRARY_POINTER)
} nghttp2;

/* Each fills its table, or records which package is missing. A second call costs nothing. OpenSSL
 * is also started, without its configuration file. */
bool library_load_openssl(void);
bool library_load_http_parser(void);
bool library_load_nghttp2(void);
