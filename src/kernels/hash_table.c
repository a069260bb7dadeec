// Inserts and deletes in a hash table.

#include "map.h"
#include "separate_chains.h"

const char kernelName[] = "hash_table";

static void
mapToggle(uint64_t key, uint64_t value)
{
    Node **link = &BUCKETS[bucketOf(key)];
    while (*link && (*link)->key != key)
        link = &(*link)->next;

    txLog(ENTRIES, sizeof(*ENTRIES));
    txLog(link, sizeof(void *));
    if (*link) {
        Node *next = (*link)->next;
        nodeGive(*link);
        *link = next;
        --*ENTRIES;
    } else {
        Node *node = nodeTake();
        node->next = NULL;
        node->key = key;
        itemWrite(node->item, ItemWords, value);
        *link = node;
        ++*ENTRIES;
    }
}
