// A red-black tree with parent links, as in Cormen et al., Introduction to
// Algorithms. A side is 0 for left and 1 for right.

#include "map.h"
#include "tail.h"

enum
{
    MostDepth = 64,
};

typedef struct Node
{
    struct Node *children[2];
    struct Node *parent;
    uint64_t red;
    uint64_t key;
    uint64_t value;
} Node;

#define ROOT (*(Node **)POOL->root)

const char kernelName[] = "rbtree";

// Takes null too.
static void
logNode(Node *node)
{
    if (node)
        txLog(node, sizeof(*node));
}

static bool
isRed(const Node *node)
{
    return node && node->red;
}

static void
paint(Node *node, bool red)
{
    txEdit(node, sizeof(*node));
    node->red = red;
}

static int
sideOf(const Node *node)
{
    return node->parent->children[1] == node;
}

// Puts `heir`, which may be null, where `node` hangs.
static void
replace(const Node *node, Node *heir)
{
    Node *parent = node->parent;
    logNode(heir);
    if (parent) {
        txEdit(parent, sizeof(*parent));
        parent->children[sideOf(node)] = heir;
    } else {
        txEdit(&ROOT, sizeof(void *));
        ROOT = heir;
    }
    if (heir)
        heir->parent = parent;
}

// Moves the node down to `side`, and its other child up.
static void
rotate(Node *node, int side)
{
    Node *riser = node->children[!side];
    Node *inner = riser->children[side];
    logNode(node);
    logNode(inner);
    replace(node, riser);
    node->children[!side] = inner;
    if (inner)
        inner->parent = node;
    riser->children[side] = node;
    node->parent = riser;
}

static void
mendRedParent(Node *node)
{
    while (isRed(node->parent)) {
        Node *parent = node->parent;
        Node *grandparent = parent->parent;
        const int side = sideOf(parent);
        Node *uncle = grandparent->children[!side];
        logNode(parent);
        logNode(grandparent);
        if (isRed(uncle)) {
            paint(uncle, false);
            paint(parent, false);
            paint(grandparent, true);
            node = grandparent;
            continue;
        }
        if (sideOf(node) != side) {
            rotate(parent, side);
            parent = node;
        }
        rotate(grandparent, !side);
        paint(parent, false);
        paint(grandparent, true);
        break;
    }
    if (ROOT->red)
        paint(ROOT, false);
}

// The subtree on `side` of `parent` is one black node short.
static void
mendShortSide(Node *parent, int side)
{
    while (true) {
        Node *sibling = parent->children[!side];
        if (sibling->red) {
            rotate(parent, side);
            paint(sibling, false);
            paint(parent, true);
            sibling = parent->children[!side];
        }
        if (isRed(sibling->children[0]) || isRed(sibling->children[1])) {
            if (!isRed(sibling->children[!side])) {
                rotate(sibling, !side);
                sibling = sibling->parent;
            }
            logNode(sibling->children[!side]);
            rotate(parent, side);
            paint(sibling, parent->red);
            paint(parent, false);
            paint(sibling->children[!side], false);
            return;
        }
        paint(sibling, true);
        if (parent->red) {
            paint(parent, false);
            return;
        }
        if (!parent->parent)
            return;
        side = sideOf(parent);
        parent = parent->parent;
    }
}

static void
erase(Node *node)
{
    if (node->children[0] && node->children[1]) {
        Node *next = node->children[1];
        while (next->children[0])
            next = next->children[0];
        txEdit(node, sizeof(*node));
        node->key = next->key;
        node->value = next->value;
        node = next;
    }
    Node *child = node->children[!node->children[0]];
    const int side = node->parent && sideOf(node);
    replace(node, child);
    if (child)
        paint(child, false);
    else if (!node->red && node->parent)
        mendShortSide(node->parent, side);
    nodeGive(node);
}

static void
mapToggle(uint64_t key, uint64_t value)
{
    Node *parent = NULL;
    Node **link = &ROOT;
    while (*link && (*link)->key != key) {
        parent = *link;
        link = &parent->children[key > parent->key];
    }
    if (*link) {
        erase(*link);
        return;
    }
    if (parent)
        logNode(parent);
    else
        txLog(&ROOT, sizeof(void *));
    tailLog(key);
    Node *node = nodeTake();
    tailWrite(key, value);
    node->children[0] = node->children[1] = NULL;
    node->parent = parent;
    node->red = true;
    node->key = key;
    node->value = value;
    *link = node;
    mendRedParent(node);
}

Layout
kernelLayout(void)
{
    return (Layout){.tableBytes = tailTableBytes(),
                    .nodeBytes = LINE_BYTES,
                    .mostNodes = 2 * settings.size};
}

// Gives the black height. `least` is the smallest key that may come next.
static int
readNode(const Node *node, const Node *parent, int depth, uint64_t *least,
         uint64_t *content)
{
    if (!node)
        return 0;
    require(nodeVisit(node), "a link is wild, or reaches a node twice");
    require(depth < MostDepth, "the tree is too deep");
    require(node->parent == parent, "a parent link is wrong");
    require(!node->red || (parent && !parent->red),
            "a red node is the root, or has a red parent");
    const int left =
        readNode(node->children[0], node, depth + 1, least, content);
    require(node->key >= *least, "the keys are out of order");
    *least = node->key + 1;
    mapFound(content, node->key, node->value);
    tailCheck(node->key, node->value);
    require(left ==
                readNode(node->children[1], node, depth + 1, least, content),
            "two paths have different numbers of black nodes");
    return left + !node->red;
}

void
kernelRead(uint64_t *content)
{
    uint64_t least = 0;
    readNode(ROOT, NULL, 0, &least, content);
}
