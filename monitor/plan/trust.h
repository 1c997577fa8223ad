/* Makes the command's TLS clients trust the run's authority, beside all that the host trusts. The
 * sandbox is built with empty files while the gateway makes the authority, and they are filled
 * before the command starts. */
#pragma once

#include "monitor/plan/sandbox.h"

/* The host's trusted certificates, as PEM, and nothing else that their file holds. */
bool trust_read_roots(Buffer *roots);
/* The real paths of Java's key stores, as far as the command sees them. */
Strings trust_java_stores(const Grant *grant);
/* Once the host's files and the scratch folder are in the plan. */
void plan_trust(Sandbox *sandbox);
/* For a broker, where no file can be covered: the names of the system's bundle, and what to open in
 * its place. */
Strings trust_bundle_names(const Sandbox *sandbox, const char **bundle);
/* Whether a path in the sandbox is one of those files. */
bool trust_holds(const Sandbox *sandbox, const char *path);

/* `root` is the sandbox's. A store is known by its place in `java_stores`. */
bool trust_fill_bundle(const Sandbox *sandbox, int root, const Buffer *authority,
                       const Buffer *roots);
bool trust_fill_java_store(const Sandbox *sandbox, int root, size_t index, const Buffer *store);
