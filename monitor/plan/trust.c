#include "monitor/plan/trust.h"

#include "base/fd.h"
#include "base/warning.h"
#include "policy/keys/lists.h"

enum { LARGEST_BUNDLE = 3 << 20 };

static const char BUNDLES[] = "/etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt "
                              "/etc/ssl/ca-bundle.pem /etc/ssl/cert.pem";
static const char JAVA_STORES[] = "/etc/ssl/certs/java/cacerts /etc/pki/java/cacerts";
/* All but the last take the place of the client's own roots. */
static const char VARIABLES[] =
    "SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT GIT_SSL_CAINFO CARGO_HTTP_CAINFO "
    "DENO_CERT AWS_CA_BUNDLE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH HTTPLIB2_CA_CERTS NIX_SSL_CERT_FILE "
    "NODE_EXTRA_CA_CERTS";

static const char *host_bundle(void)
{
    Strings usual = text_split(BUNDLES, " ");
    const char *chosen = getenv("SSL_CERT_FILE");
    if (chosen && *chosen)
        return chosen;
    EACH (path, usual)
        if (access(*path, F_OK) == 0)
            return *path;
    return NULL;
}

bool trust_read_roots(const char **roots)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
    const char *path = host_bundle();
    AUTO_FD file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    AUTO_BUFFER text = {0};
    Buffer kept = {0};
    buffer_add_text(&text, "");
    if (path && (file < 0 || !read_up_to(file, LARGEST_BUNDLE, &text)))
        return fail_errno("cannot read the host's trust store %s", path);
    if (text.length >= LARGEST_BUNDLE)
        return fail("the trust store %s is over %d MiB; name a smaller one in SSL_CERT_FILE", path,
                    LARGEST_BUNDLE >> 20);
    for (const char *at = text.data, *stop; (at = strstr(at, begin)) && (stop = strstr(at, end));
         at = stop) {
        buffer_add(&kept, at, (size_t)(stop - at) + strlen(end));
        buffer_add_text(&kept, "\n");
    }
    buffer_add_text(&kept, "");
    *roots = buffer_keep(&kept);
    return true;
}

/* A write grant's file is the user's to change, so it is not covered. */
static void add_if_shown(const Grant *grant, const char *path, Strings *files)
{
    Resolved found = resolve(path);
    unsigned ops = rules_ops_at(grant->view, found.real);
    if (S_ISREG(found.type) && ops & OP_READ && !(ops & OPS_WRITING) &&
        !strings_have(*files, found.real))
        PUSH(*files, found.real);
}

static Strings shown_files(const Grant *grant, const char *list)
{
    Strings paths = text_split(list, " "), files = {0};
    EACH (path, paths)
        add_if_shown(grant, *path, &files);
    return files;
}

Strings trust_java_stores(const Grant *grant)
{
    Strings stores = shown_files(grant, JAVA_STORES), homes = {0};
    Strings folders = text_split(command_search_path(), ":");
    const char *chosen = getenv("JAVA_HOME");
    if (chosen && *chosen == '/')
        PUSH(homes, chosen);
    EACH (folder, folders)
        if (**folder == '/' && access(path_join(*folder, "java"), X_OK) == 0)
            PUSH(homes, path_parent(path_parent(resolve(path_join(*folder, "java")).real)));
    EACH (home, homes) {
        add_if_shown(grant, path_join(*home, "lib/security/cacerts"), &stores);
        add_if_shown(grant, path_join(*home, "jre/lib/security/cacerts"), &stores);
    }
    return stores;
}

static bool is_passed(const Grant *grant, const char *name)
{
    return list_covers(key_named("env"), grant->granted.env, &(Entry){.text = name});
}

static void set_variable(Sandbox *sandbox, const char *name, const char *path)
{
    const char *prefix = text_format("%s=", name), *own = getenv(name);
    PUSH(sandbox->variables, text_format("%s%s", prefix, path));
    EACH (assignment, sandbox->needs.assignments) {
        if (text_starts(*assignment, prefix)) {
            warning("--env sets %s, so its clients may distrust the hosts whose TLS cordon ends; "
                    "put those certificates in cordon's own SSL_CERT_FILE instead",
                    name);
            return;
        }
    }
    if (own && !text_equal(own, host_bundle() ? host_bundle() : "") &&
        is_passed(sandbox->grant, name))
        warning("%s names the run's bundle, not %s; put those certificates in cordon's own "
                "SSL_CERT_FILE",
                name, own);
}

static void plan_java_store(Sandbox *sandbox, const char *path)
{
    const Buffer *store = &sandbox->needs.trust->java_store;
    PLAN(sandbox, STEP_FILE, path, store->data, .ops = OP_READ, .size = (int64_t)store->length);
}

/* Where no file can be covered. Java says on stderr that it has picked the option up. */
static void point_java_at_store(Sandbox *sandbox)
{
    static const char prefix[] = "JAVA_TOOL_OPTIONS=";
    const char *path = path_join(sandbox->spec.scratch, "trust.jks"), *before = prefix;
    if (getenv("JAVA_TOOL_OPTIONS") && is_passed(sandbox->grant, "JAVA_TOOL_OPTIONS"))
        before = text_format("%s%s ", prefix, getenv("JAVA_TOOL_OPTIONS"));
    EACH (variable, sandbox->variables)
        if (text_starts(*variable, prefix))
            before = text_format("%s ", *variable);
    plan_java_store(sandbox, path);
    PUSH(sandbox->variables, text_format("%s\"-Djavax.net.ssl.trustStore=%s\"", before, path));
}

/* The system's own files are covered too, for clients that read no variable or have lost them. */
void plan_trust(Sandbox *sandbox)
{
    const Grant *grant = sandbox->grant;
    const Trust *trust = sandbox->needs.trust;
    if (!trust)
        return;
    const char *path =
        text_format("%s%ctrust.pem", sandbox->spec.scratch, sandbox->has_own_root ? '-' : '/');
    Strings names = text_split(VARIABLES, " "), bundles = shown_files(grant, BUNDLES);
    PLAN(sandbox, STEP_FILE, path, trust->bundle, .ops = OP_READ);
    EACH (name, names)
        set_variable(sandbox, *name, path);
    if (!sandbox->has_own_root && trust->java_stores.count)
        point_java_at_store(sandbox);
    if (!sandbox->has_own_root || grant->allowed.rootfs.count)
        return;
    EACH (bundle, bundles)
        PLAN(sandbox, STEP_FILE, grant_inside(grant, *bundle), trust->bundle, .ops = OP_READ);
    EACH (store, trust->java_stores)
        plan_java_store(sandbox, grant_inside(grant, *store));
}
