// A linked queue. A coin decides whether to add at its tail or take its head.

#include <stdlib.h>

#include "item.h"

enum
{
    ItemWords = ITEM_BYTES / 8 - 1,
};

typedef struct Node
{
    struct Node *next;
    uint64_t item[ItemWords];
} Node;

typedef struct
{
    Node *head;
    Node *tail;
    uint64_t length;
} Queue;

#define QUEUE ((Queue *)POOL->root)

const char kernelName[] = "queue";

static bool
adds(uint64_t number, uint64_t length)
{
    return length == 0 || (length < 2 * settings.size && draw(number) >> 63);
}

static void
enqueue(uint64_t value)
{
    Node **link = QUEUE->tail ? &QUEUE->tail->next : &QUEUE->head;
    txLog(QUEUE, sizeof(Queue));
    txLog(link, sizeof(void *));
    Node *node = nodeTake();
    node->next = NULL;
    itemWrite(node->item, ItemWords, value);
    *link = QUEUE->tail = node;
    QUEUE->length++;
}

static void
dequeue(void)
{
    Node *node = QUEUE->head;
    Node *next = node->next;
    txLog(QUEUE, sizeof(Queue));
    nodeGive(node);
    QUEUE->head = next;
    if (!next)
        QUEUE->tail = NULL;
    QUEUE->length--;
}

Layout
kernelLayout(void)
{
    return (Layout){.nodeBytes = sizeof(Node), .mostNodes = 2 * settings.size};
}

void
kernelSetUp(void)
{
    for (uint64_t i = 0; i < settings.size; i++)
        enqueue(i + 1);
}

void
kernelOperate(uint64_t number)
{
    if (adds(number, QUEUE->length))
        enqueue(settings.size + number + 1);
    else
        dequeue();
}

void
kernelRead(uint64_t *content)
{
    const Node *last = NULL;
    uint64_t length = 0;
    for (const Node *node = QUEUE->head; node; node = node->next) {
        require(nodeVisit(node), "a link is wild, or closes a cycle");
        content[length++] = itemRead(node->item, ItemWords);
        last = node;
    }
    require(last == QUEUE->tail, "the tail is not the last node");
    require(length == QUEUE->length, "the length is wrong");
}

void
kernelModel(uint64_t operations, uint64_t *content)
{
    const uint64_t slots = 2 * settings.size;
    uint64_t *ring = scratch(slots, sizeof(*ring));
    uint64_t head = 0;
    uint64_t tail = 0;
    for (; tail < settings.size; tail++)
        ring[tail] = tail + 1;
    for (uint64_t number = 0; number < operations; number++) {
        if (adds(number, tail - head))
            ring[tail++ % slots] = settings.size + number + 1;
        else
            head++;
    }
    for (uint64_t i = head; i < tail; i++)
        content[i - head] = ring[i % slots];
    free(ring);
}
