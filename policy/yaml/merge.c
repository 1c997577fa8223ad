#include "policy/yaml/merge.h"

static bool is_merge(const Node *member)
{
    if (!member->name || !text_equal(member->name, "<<") || member->type == NODE_SCALAR)
        return false;
    EACH (item, member->items)
        if (member->type == NODE_LIST && item->type != NODE_MAP)
            return false;
    return true;
}

/* Adds to `brought` the members of `source` that neither it nor `later` has. */
static void bring(const Node *source, const Node *later, Node *brought)
{
    Node earlier = *brought;
    EACH (member, source->items)
        if (!node_member(later, member->name) && !node_member(&earlier, member->name))
            PUSH(brought->items, *member);
}

Node node_with_merges(const Node *node)
{
    Node merged = *node, later = *node;
    memset(&merged.items, 0, sizeof merged.items);
    EACH (item, node->items) {
        Node value = node_with_merges(item), brought = {.type = NODE_MAP};
        later.items.at++;
        later.items.count--;
        if (node->type != NODE_MAP || !is_merge(&value))
            PUSH(brought.items, value);
        else if (value.type == NODE_MAP)
            bring(&value, &later, &brought);
        else
            EACH (source, value.items)
                bring(source, &later, &brought);
        EACH (member, brought.items)
            PUSH(merged.items, *member);
    }
    return merged;
}

Node node_overlay(const Node *base, const Node *top)
{
    Node both = *top;
    if (base->type != NODE_MAP || top->type != NODE_MAP)
        return both;
    memset(&both.items, 0, sizeof both.items);
    EACH (member, base->items)
        if (!node_member(top, member->name))
            PUSH(both.items, *member);
    EACH (member, top->items) {
        const Node *below = node_member(base, member->name);
        PUSH(both.items, below ? node_overlay(below, member) : *member);
    }
    return both;
}
