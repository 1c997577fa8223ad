#include "monitor/plan/trust.h"

#include "base/fd.h"
#include "base/warning.h"
#include "policy/keys/lists.h"

enum { LARGEST_BUNDLE = 3 << 20, ROOM_PER_FILE = 4 << 20 };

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

bool trust_read_roots(Buffer *roots)
{
    static const char begin[] = "-----BEGIN CERTIFICATE-----", end[] = "-----END CERTIFICATE-----";
    const char *path = host_bundle();
    AUTO_FD file = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    *roots = (Buffer){must_have(malloc(LARGEST_BUNDLE + 2)), .room = LARGEST_BUNDLE + 2};
    if (path && (file < 0 || !read_up_to(file, LARGEST_BUNDLE, roots)))
        return fail_errno("cannot read the host's trust store %s", path);
    if (roots->length >= LARGEST_BUNDLE)
        return fail("the trust store %s is over %d MiB; name a smaller one in SSL_CERT_FILE", path,
                    LARGEST_BUNDLE >> 20);
    buffer_add_text(roots, "\n");
    char *kept = roots->data;
    for (char *at = kept, *stop; (at = strstr(at, begin)) && (stop = strstr(at, end)); at = stop) {
        stop += strlen(end) + 1;
        kept = (char *)memmove(kept, at, (size_t)(stop - at)) + (stop - at);
        kept[-1] = '\n';
    }
    buffer_truncate(roots, (size_t)(kept - roots->data));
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

static Strings with_shown(const Grant *grant, Strings files, const char *list)
{
    Strings paths = text_split(list, " ");
    EACH (path, paths)
        add_if_shown(grant, *path, &files);
    return files;
}

Strings trust_java_stores(const Grant *grant)
{
    Strings stores = {0}, homes = {0};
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
    return with_shown(grant, stores, JAVA_STORES);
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

/* A session's commands share their scratch folder, and each has an authority of its own. */
static const char *folder_of(const Sandbox *sandbox)
{
    return text_format("%s%s", sandbox->spec.scratch, sandbox->has_own_root ? "-trust" : "");
}

bool trust_holds(const Sandbox *sandbox, const char *path)
{
    return sandbox->needs.trust && sandbox->has_own_root && path_within(path, folder_of(sandbox));
}

static const char *bundle_path(const Sandbox *sandbox)
{
    return path_join(folder_of(sandbox), "trust.pem");
}

static const char *store_path(const Sandbox *sandbox, size_t index)
{
    return text_format("%s/trust%zu.jks", folder_of(sandbox), index);
}

static void cover(Sandbox *sandbox, const char *real, const char *own)
{
    if (sandbox->has_own_root && !sandbox->grant->allowed.rootfs.count &&
        rules_ops_at(sandbox->needs.masks.rules, real) != MASK_HIDDEN)
        PLAN(sandbox, STEP_REBIND, grant_inside(sandbox->grant, real), own, ATTRIBUTES_INERT);
}

/* Where no file can be covered. Java says on stderr that it has picked the option up. */
static void point_java_at_store(Sandbox *sandbox)
{
    static const char prefix[] = "JAVA_TOOL_OPTIONS=";
    const char *path = store_path(sandbox, 0), *before = prefix;
    if (getenv("JAVA_TOOL_OPTIONS") && is_passed(sandbox->grant, "JAVA_TOOL_OPTIONS"))
        before = text_format("%s%s ", prefix, getenv("JAVA_TOOL_OPTIONS"));
    EACH (variable, sandbox->variables)
        if (text_starts(*variable, prefix))
            before = text_format("%s ", *variable);
    PUSH(sandbox->variables, text_format("%s\"-Djavax.net.ssl.trustStore=%s\"", before, path));
}

/* The system's own files are covered too, for clients that read no variable or have lost them. */
void plan_trust(Sandbox *sandbox)
{
    if (!sandbox->needs.trust)
        return;
    Strings names = text_split(VARIABLES, " "), stores = sandbox->needs.trust->java_stores;
    Strings bundles = with_shown(sandbox->grant, (Strings){0}, BUNDLES);
    const char *path = bundle_path(sandbox);
    if (sandbox->has_own_root)
        PLAN(sandbox, STEP_TMPFS, folder_of(sandbox),
             .size = (int64_t)(stores.count + 1) * ROOM_PER_FILE);
    PLAN(sandbox, STEP_FILE, path, "", .ops = OP_READ);
    EACH (name, names)
        set_variable(sandbox, *name, path);
    EACH (bundle, bundles)
        cover(sandbox, *bundle, path);
    for (size_t i = 0; i < stores.count; i++) {
        PLAN(sandbox, STEP_FILE, store_path(sandbox, i), "", .ops = OP_READ);
        cover(sandbox, stores.at[i], store_path(sandbox, i));
    }
    if (!sandbox->has_own_root && stores.count)
        point_java_at_store(sandbox);
}

Strings trust_bundle_names(const Sandbox *sandbox, const char **bundle)
{
    Strings names = {0}, usual = text_split(sandbox->needs.trust ? BUNDLES : "", " ");
    *bundle = bundle_path(sandbox);
    EACH (name, usual) {
        Strings real = with_shown(sandbox->grant, (Strings){0}, *name);
        if (real.count) {
            PUSH(names, *name);
            PUSH(names, *real.at);
        }
    }
    return names;
}

static bool fill(int root, const char *path, const Buffer *start, const Buffer *rest)
{
    AUTO_FD file = fchmodat(root, path + 1, 0600, 0) == 0
                       ? open_without_links(root, path + 1, O_WRONLY, 0)
                       : -1;
    return (file >= 0 && write_all(file, start->data, start->length) &&
            write_all(file, rest->data, rest->length) && fchmod(file, 0444) == 0) ||
           fail_errno("cannot write %s", path);
}

bool trust_fill_bundle(const Sandbox *sandbox, int root, const Buffer *authority,
                       const Buffer *roots)
{
    return fill(root, bundle_path(sandbox), authority, roots);
}

bool trust_fill_java_store(const Sandbox *sandbox, int root, size_t index, const Buffer *store)
{
    return fill(root, store_path(sandbox, index), store, &(Buffer){0});
}
