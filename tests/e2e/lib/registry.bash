# nginx at localhost:$PORT, shared by the tests of a file. It serves $SITE, which holds the packages
# of registry.py, to those who have $KEY, and passes /repo.git to git through the socket $SITE/cgi.

load lib/certificates

spare_port() {
    /usr/bin/python3 -ISc 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

setup_file() {
    export SITE=$BATS_FILE_TMPDIR/site KEY=sk-live-4f9aZq81xKm7Lw2Pd PORT SITE_PID=
    command -v nginx >/dev/null && command -v openssl >/dev/null || return 0
    PORT=$(spare_port)
    /usr/bin/python3 -IS "$ROOT/tests/e2e/lib/registry.py" "$SITE" "https://localhost:$PORT"
    issue_certificates "$SITE" DNS:localhost
    put "$SITE/nginx.conf" <<SETTINGS
daemon off; master_process off; pid pid; error_log stderr;
events {}
http {
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    log_format brief '\$status \$request_uri'; access_log log brief;
    map_hash_bucket_size 128;
    map \$http_authorization \$is_refused {
        default 1; "$KEY" 0; "Bearer $KEY" 0; "Basic $(printf 'me:%s' "$KEY" | base64)" 0;
    }
    server {
        listen 127.0.0.1:$PORT ssl http2; ssl_certificate server.crt; ssl_certificate_key server.key;
        root .; client_max_body_size 0; types { text/html html; }
        add_header WWW-Authenticate 'Basic realm="site"' always;
        if (\$is_refused) { return 401; }
        location /uploads/ { dav_methods PUT; create_full_put_path on; }
        location /repo.git/ {
            fastcgi_pass unix:$SITE/cgi;
            fastcgi_param SCRIPT_FILENAME $(git --exec-path)/git-http-backend;
            fastcgi_param GIT_PROJECT_ROOT $SITE; fastcgi_param GIT_HTTP_EXPORT_ALL 1;
            fastcgi_param PATH_INFO \$uri; fastcgi_param QUERY_STRING \$args;
            fastcgi_param REQUEST_METHOD \$request_method; fastcgi_param REMOTE_USER me;
            fastcgi_param CONTENT_TYPE \$content_type; fastcgi_param CONTENT_LENGTH \$content_length;
        }
    }
}
SETTINGS
    nginx -e stderr -p "$SITE" -c nginx.conf >"$SITE/errors" 2>&1 3>&- 4>&- &
    SITE_PID=$!
    wait_until test -s "$SITE/pid" || fail "$(<"$SITE/errors")"
}

teardown_file() {
    [[ -z $SITE_PID ]] || kill "$SITE_PID"
}

setup() {
    need_tool nginx openssl curl
    enter_box
    export SSL_CERT_FILE=$SITE/ca.crt
}
