/* Maps that are built from others. */
#pragma once

#include "policy/yaml/node.h"

/* The tree with each merge key (<<) replaced by the members that it brings. Parsers disagree about
 * a key that stands before a << that has it too, so it is then there twice. */
Node node_with_merges(const Node *node);
/* `top` laid over `base`: maps are combined member by member, and any other value is replaced. */
Node node_overlay(const Node *base, const Node *top);
