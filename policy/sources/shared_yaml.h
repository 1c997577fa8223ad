/* YAML files that cordon shares with other programs. */
#pragma once

#include "policy/yaml/node.h"

/* Says whether a key is cordon's. `parent` is NULL at the top level. */
typedef bool KeyFilter(const char *parent, const char *key);
/* Errors under the other programs' keys do not matter. */
bool shared_yaml_parse(const char *text, const char *file, size_t first_line, KeyFilter *is_ours,
                       Node *root);
