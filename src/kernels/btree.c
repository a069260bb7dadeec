// A B-tree with up to eight children a node. It splits full nodes and fills
// lean ones on the way down, as in Cormen et al., Introduction to Algorithms.

#include "map.h"
#include "tail.h"

enum
{
    FewestKeys = 3,
    MostKeys = 2 * FewestKeys + 1,
    MostHeight = 32,
};

typedef struct Node
{
    uint64_t count;
    // 0 in a leaf, whose children are null.
    uint64_t height;
    uint64_t keys[MostKeys];
    uint64_t values[MostKeys];
    struct Node *children[MostKeys + 1];
} Node;

#define ROOT (*(Node **)POOL->root)

const char kernelName[] = "btree";

static void
logNode(Node *node)
{
    txLog(node, sizeof(*node));
}

static Node *
newNode(uint64_t height)
{
    Node *node = nodeTake();
    node->count = 0;
    node->height = height;
    node->children[0] = NULL;
    return node;
}

static size_t
placeOf(const Node *node, uint64_t key)
{
    size_t at = 0;
    while (at < node->count && node->keys[at] < key)
        at++;
    return at;
}

static bool
holdsAt(const Node *node, size_t at, uint64_t key)
{
    return at < node->count && node->keys[at] == key;
}

static void
copyEntry(Node *to, size_t at, const Node *from, size_t index)
{
    to->keys[at] = from->keys[index];
    to->values[at] = from->values[index];
}

// Makes room for an entry at `at`, and adds a child on its left (side 0) or
// its right (1).
static void
openGap(Node *node, size_t at, size_t side, Node *child)
{
    for (size_t i = node->count; i > at; i--)
        copyEntry(node, i, node, i - 1);
    for (size_t i = node->count + 1; i > at + side; i--)
        node->children[i] = node->children[i - 1];
    node->children[at + side] = child;
    node->count++;
}

// Removes the entry at `at`, and the child on that side of it.
static void
closeGap(Node *node, size_t at, size_t side)
{
    node->count--;
    for (size_t i = at; i < node->count; i++)
        copyEntry(node, i, node, i + 1);
    for (size_t i = at + side; i <= node->count; i++)
        node->children[i] = node->children[i + 1];
}

static void
append(Node *to, const Node *from, size_t index, Node *child)
{
    copyEntry(to, to->count++, from, index);
    to->children[to->count] = child;
}

static void
splitChild(Node *parent, size_t at)
{
    Node *left = parent->children[at];
    logNode(parent);
    logNode(left);
    Node *right = newNode(left->height);
    right->children[0] = left->children[FewestKeys + 1];
    for (size_t i = FewestKeys + 1; i < MostKeys; i++)
        append(right, left, i, left->children[i + 1]);
    left->count = FewestKeys;
    openGap(parent, at, 1, right);
    copyEntry(parent, at, left, FewestKeys);
}

static void
insert(uint64_t key, uint64_t value)
{
    if (!ROOT || ROOT->count == MostKeys) {
        txLog(&ROOT, sizeof(void *));
        Node *top = newNode(ROOT ? ROOT->height + 1 : 0);
        top->children[0] = ROOT;
        ROOT = top;
    }
    Node *node = ROOT;
    size_t at = placeOf(node, key);
    while (node->height > 0) {
        if (node->children[at]->count == MostKeys) {
            splitChild(node, at);
            at += key > node->keys[at];
        }
        node = node->children[at];
        at = placeOf(node, key);
    }
    txEdit(node, sizeof(*node));
    openGap(node, at, 1, NULL);
    node->keys[at] = key;
    node->values[at] = value;
}

// Joins the two children of the entry at `at`, and that entry.
static Node *
merge(Node *parent, size_t at)
{
    Node *left = parent->children[at];
    Node *right = parent->children[at + 1];
    logNode(parent);
    txEdit(left, sizeof(*left));
    append(left, parent, at, right->children[0]);
    for (size_t i = 0; i < right->count; i++)
        append(left, right, i, right->children[i + 1]);
    closeGap(parent, at, 1);
    nodeGive(right);
    return left;
}

// Moves one entry through the one at `at`, from either child to the other.
static void
rotate(Node *parent, size_t at, bool rightwards)
{
    Node *left = parent->children[at];
    Node *right = parent->children[at + 1];
    logNode(parent);
    logNode(left);
    txEdit(right, sizeof(*right));
    if (rightwards) {
        openGap(right, 0, 0, left->children[left->count]);
        copyEntry(right, 0, parent, at);
        copyEntry(parent, at, left, --left->count);
    } else {
        append(left, parent, at, right->children[0]);
        copyEntry(parent, at, right, 0);
        closeGap(right, 0, 0);
    }
}

// The child at `at`, with a key to spare.
static Node *
filledChild(Node *parent, size_t at)
{
    Node **child = &parent->children[at];
    if (child[0]->count > FewestKeys)
        return child[0];
    if (at > 0 && child[-1]->count > FewestKeys)
        rotate(parent, at - 1, true);
    else if (at < parent->count && child[1]->count > FewestKeys)
        rotate(parent, at, false);
    else
        return merge(parent, at < parent->count ? at : at - 1);
    return child[0];
}

// Overwrites the entry at `at` with its neighbour in the child on `side`.
static void
replaceByNeighbour(Node *node, size_t at, size_t side)
{
    const Node *leaf = node->children[at + side];
    while (leaf->height > 0)
        leaf = leaf->children[side ? 0 : leaf->count];
    txEdit(node, sizeof(*node));
    copyEntry(node, at, leaf, side ? 0 : leaf->count - 1);
}

static void
erase(uint64_t key)
{
    Node *node = ROOT;
    while (node->height > 0) {
        const size_t at = placeOf(node, key);
        if (!holdsAt(node, at, key)) {
            node = filledChild(node, at);
            continue;
        }
        const size_t side = node->children[at]->count == FewestKeys;
        if (node->children[at + side]->count == FewestKeys) {
            node = merge(node, at);
        } else {
            replaceByNeighbour(node, at, side);
            key = node->keys[at];
            node = node->children[at + side];
        }
    }
    txEdit(node, sizeof(*node));
    closeGap(node, placeOf(node, key), 1);

    if (ROOT->count == 0) {
        Node *only = ROOT->children[0];
        txLog(&ROOT, sizeof(void *));
        nodeGive(ROOT);
        ROOT = only;
    }
}

static void
mapToggle(uint64_t key, uint64_t value)
{
    for (const Node *node = ROOT; node;) {
        const size_t at = placeOf(node, key);
        if (holdsAt(node, at, key)) {
            erase(key);
            return;
        }
        node = node->children[at];
    }
    tailLog(key);
    insert(key, value);
    tailWrite(key, value);
}

Layout
kernelLayout(void)
{
    return (Layout){.tableBytes = tailTableBytes(),
                    .nodeBytes = sizeof(Node),
                    .mostNodes = 2 * settings.size / FewestKeys + 2};
}

// `least` is the smallest key that may come next.
static void
readNode(const Node *node, const Node *parent, uint64_t *least,
         uint64_t *content)
{
    require(nodeVisit(node), "a link is wild, or reaches a node twice");
    require(parent ? node->height + 1 == parent->height
                   : node->height < MostHeight,
            "the leaves are not all at one depth");
    require(node->count >= (parent ? FewestKeys : 1) &&
                node->count <= MostKeys,
            "a node has too few or too many keys");
    for (size_t i = 0; i <= node->count; i++) {
        if (node->height > 0)
            readNode(node->children[i], node, least, content);
        else
            require(!node->children[i], "a leaf has a child");
        if (i < node->count) {
            require(node->keys[i] >= *least, "the keys are out of order");
            *least = node->keys[i] + 1;
            mapFound(content, node->keys[i], node->values[i]);
            tailCheck(node->keys[i], node->values[i]);
        }
    }
}

void
kernelRead(uint64_t *content)
{
    uint64_t least = 0;
    if (ROOT)
        readNode(ROOT, NULL, &least, content);
}
