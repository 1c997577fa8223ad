/* The types of a policy: its fields, the keys that name them, and the kinds of value. */
#pragma once

#include <stdint.h>
#include <sys/types.h>

#include "base/json.h"
#include "base/operation.h"
#include "policy/yaml/node.h"

/* Each choice is listed from the strictest up, so that the smaller number wins. */
enum { SYSCALLS_STRICT, SYSCALLS_DEFAULT, SYSCALLS_NESTED };
enum { TRUST_EXTERNAL, TRUST_CORE };
enum { FS_ARGS_NONE, FS_ARGS_READ, FS_ARGS_WRITE };
enum { MODE_FULL, MODE_JAIL, MODE_OFF };
enum { ISOLATION_NAMESPACES, ISOLATION_LANDLOCK, ISOLATION_AUTO };
enum { SECURITY_DENY, SECURITY_ALLOWLIST, SECURITY_FULL };
enum { ASK_ALWAYS, ASK_ON_MISS, ASK_OFF };

typedef struct Key Key;

/* One item of a list. */
typedef struct {
    const char *text;     /* what is compared: a real path, a host pattern, a name */
    const char *spelled;  /* as it was written */
    const Key *key;       /* where it was written */
    unsigned ops;         /* of a path */
    mode_t type;          /* of a path: its S_IFMT bits, or 0 if it is missing */
    unsigned port;        /* of a host or of `listen` */
    const char *variable; /* of a secret */
    Strings words;        /* of an alias, an allowed command or a list of globs */

    bool is_file;          /* of a missing path: it is made as a file, whatever its name */
    bool is_argument;      /* of a path: `fs_args` asks for it */
    const Strings *skills; /* of a secret: the folders whose skills may have it; NULL for any */
    const Strings *hosts, *headers; /* of a hidden secret: where its value may go; or NULL */
} Entry;

typedef VEC(Entry) Entries;

typedef struct {
    const char *origin; /* the file or profile, for messages */
    uint64_t stated;    /* a bit for each key that was written down */

    Entries fs, deny, protect, network, http, listen, unix_sockets, env, secrets, deny_syscalls;
    int64_t timeout_ms, memory, pids, tmp_size, max_output, syscalls;

    /* Of a declaration alone. */
    int64_t trust, fs_args;

    /* Of a ceiling alone. */
    int64_t skills;
    int64_t mode, enabled, isolation, exec_security, exec_ask;
    Entries trusted, base_read, private_networks, commands, exec_allow, rootfs, workspace_at;
    Entries toolchains, home, proxy;
} Policy;

typedef enum { SIDE_DECLARATION = 1, SIDE_CEILING = 2, SIDE_BOTH = 3 } Side;

/* How the values of a family of keys behave. A kind has `number` or `item`, never both. */
typedef struct {
    const char *forms;      /* what is accepted, for error messages */
    bool has_numeric_items; /* a bare number is then a list of one */
    /* Reads one word. These fail without a message unless they have more to say than `forms`. */
    bool (*number)(const Key *key, const char *text, int64_t *value);
    bool (*item)(const Key *key, const char *text, Entries *list);
    /* Reads a whole value, where that is more than a word or a list of words. */
    bool (*node)(const Key *key, const Node *value, Entries *list);
    /* What two lists have in common. Two numbers always give the smaller. */
    bool (*intersect)(const Key *key, Entries a, Entries b, Entries *common);
    /* Whether granting `wide` also grants `narrow`. */
    bool (*covers)(const Entry *wide, const Entry *narrow);
    /* Optional: the text that prefix_index.h sorts an item by. */
    const char *(*prefix)(const Entry *entry);
    const char *(*show_number)(const Key *key, int64_t value);
    Strings (*show_list)(Entries list);
    cJSON *(*json)(const Key *key, const Policy *policy);
} Kind;

struct Key {
    const char *name;
    Side sides;
    const Kind *kind;
    size_t field;               /* offset in Policy */
    int64_t otherwise;          /* a number's value when the key is missing */
    int64_t least;              /* a number's smallest value */
    unsigned ops;               /* what a path listed under this key gets */
    const char *const *choices; /* NULL-terminated */
    bool in_front_matter;       /* also read from the top level of SKILL.md */
    bool is_shorthand;          /* another key shows and intersects its field */
};

int64_t key_number(const Key *key, const Policy *policy);
Entries key_list(const Key *key, const Policy *policy);
