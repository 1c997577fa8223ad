# issue_certificates FOLDER NAMES: a test authority as ca.crt, and server.crt and server.key from it
# for those alternative names.
issue_certificates() {
    local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
    "${new[@]}" -subj /CN=test-ca -addext keyUsage=keyCertSign -keyout "$1/ca.key" -out "$1/ca.crt"
    "${new[@]}" -subj /CN=server -CA "$1/ca.crt" -CAkey "$1/ca.key" -addext basicConstraints=CA:FALSE \
        -addext "subjectAltName=$2" -keyout "$1/server.key" -out "$1/server.crt"
} 2>/dev/null
