/* The fuzz targets. Each takes any bytes, and aborts if one of its invariants does not hold. */
#pragma once

#include "base/fd.h"
#include "policy/grant/grant.h"

typedef struct {
    const char *name; /* also that of its folder in corpus/ */
    void (*check)(const char *bytes, size_t length);
} Target;

/* Ends with an entry that has no name. */
extern const Target targets[];

void fuzz_front_matter(const char *bytes, size_t length);
void fuzz_ceiling(const char *bytes, size_t length);
void fuzz_globs(const char *bytes, size_t length);
void fuzz_hosts(const char *bytes, size_t length);
void fuzz_wrappers(const char *bytes, size_t length);
void fuzz_dns(const char *bytes, size_t length);
void fuzz_names(const char *bytes, size_t length);
void fuzz_http_rules(const char *bytes, size_t length);
void fuzz_gateway(const char *bytes, size_t length);
void fuzz_redaction(const char *bytes, size_t length);
void fuzz_state(const char *bytes, size_t length);
void fuzz_commit(const char *bytes, size_t length);

#define require(condition, ...) ((condition) ? (void)0 : violated(text_format(__VA_ARGS__)))
_Noreturn void violated(const char *invariant);

/* A workspace and a home that do not exist. */
extern const Places nowhere;
/* The input up to its first NUL, cut at every `separator`. Empty pieces count. */
Strings pieces_of(const char *bytes, size_t length, char separator);
bool is_utf8(const char *bytes, size_t length);
/* Every key with its value, a line each. */
const char *policy_shown(const Policy *policy);
