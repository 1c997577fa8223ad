/* A YAML or JSON document as a small tree that remembers where each value stood. */
#pragma once

#include "base/error.h"
#include "base/text.h"

enum {
    POLICY_MAX_BYTES = 1 << 20,
    POLICY_MAX_DEPTH = 32,
    POLICY_MAX_ALIASES = 64,
    POLICY_MAX_TAGS = 64
};

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeType;

/* A place in a file: its line from 1, and the characters before it on that line. */
typedef struct {
    size_t line, column;
} Mark;

typedef struct Node {
    NodeType type;
    const char *text; /* of a scalar */
    bool quoted;
    const char *name;       /* its key, if it is a member of a map */
    VEC(struct Node) items; /* of a list or map */
    const char *file;
    size_t line;
    Mark name_start, start, end;
    bool is_flow;   /* a list or map in brackets */
    bool is_shared; /* an anchor or an alias */
} Node;

/* Parses UTF-8 text that begins on line `first_line` of `file`. Empty text is a null scalar. */
bool node_parse(const char *text, const char *file, size_t first_line, Node *root);
/* The first member of a map with that name, or NULL. */
const Node *node_member(const Node *map, const char *name);
/* Like node_member, but a second member of that name is an error. */
bool node_only_member(const Node *map, const char *name, const Node **member);
bool node_is_null(const Node *node);
/* Reads true/false, yes/no and on/off, in any case. False if `text` is none of them. */
bool text_to_boolean(const char *text, bool *value);

/* Puts the node's file and line in front of the recorded error. */
#define fail_in_node(node) fail_in("%s:%zu", (node)->file, (node)->line)
#define fail_at(node, ...) (fail(__VA_ARGS__) || fail_in_node(node))
