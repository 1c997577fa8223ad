#include "policy/yaml/merge.h"

#include "base/warning.h"

static bool is_merge(const Node *member)
{
    if (!text_equal(member->name, "<<") || member->type == NODE_SCALAR)
        return false;
    EACH (item, member->items)
        if (member->type == NODE_LIST && item->type != NODE_MAP)
            return false;
    return true;
}

static void add_lacking(Node *map, const Node *source)
{
    Node earlier = *map;
    EACH (member, source->items)
        if (!node_member(&earlier, member->name))
            PUSH(map->items, *member);
}

/* Of several maps in a list, the first wins. */
static Node brought_by(const Node *merge)
{
    Node brought = {.type = NODE_MAP};
    if (merge->type == NODE_MAP)
        add_lacking(&brought, merge);
    else
        EACH (source, merge->items)
            add_lacking(&brought, source);
    return brought;
}

static void warn_of_contested(const Node *earlier, const Node *brought, const char *ours)
{
    EACH (own, earlier->items)
        if ((!ours || text_equal(own->name, ours)) && node_member(brought, own->name))
            warning("%s:%zu: this %s holds, but Ruby would take the one from the << after it; put "
                    "the << first",
                    own->file, own->line, own->name);
}

Node node_with_merges(const Node *node, const char *ours)
{
    Node merged = *node, brought = {.type = NODE_MAP};
    memset(&merged.items, 0, sizeof merged.items);
    EACH (item, node->items) {
        bool is_ours = !ours || (node->type == NODE_MAP && text_equal(item->name, ours));
        Node value = node_with_merges(item, is_ours ? NULL : ours);
        if (node->type != NODE_MAP || !is_merge(&value)) {
            PUSH(merged.items, value);
            continue;
        }
        Node latest = brought_by(&value);
        warn_of_contested(&merged, &latest, ours);
        add_lacking(&latest, &brought);
        brought = latest;
    }
    add_lacking(&merged, &brought);
    return merged;
}

Node node_overlay(const Node *base, const Node *top)
{
    Node both = *top;
    if (node_is_null(top))
        return *base;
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
