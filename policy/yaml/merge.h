/* Maps that are built from others. */
#pragma once

#include "policy/yaml/node.h"

/* The tree with each merge key (<<) replaced by the members that it brings. As YAML says, a map's
 * own key wins. Ruby lets a later << win, which gets a warning in and at each member named `ours`,
 * or everywhere if that is NULL. */
Node node_with_merges(const Node *node, const char *ours);
/* `top` laid over `base`: maps are combined member by member, and any other value is replaced,
 * except by an empty one. */
Node node_overlay(const Node *base, const Node *top);
