// Swaps two random items of an array.

#include "item.h"

enum
{
    ItemWords = ITEM_BYTES / 8,
};

const char kernelName[] = "array_swap";

static uint64_t *
itemAt(uint64_t index)
{
    return &POOL->table[index * ItemWords];
}

static void
choosePair(uint64_t number, uint64_t *first, uint64_t *second)
{
    const uint64_t random = draw(number);
    *first = below(random >> 32, settings.size);
    *second = below(random, settings.size - 1);
    *second += *second >= *first;
}

Layout
kernelLayout(void)
{
    return (Layout){.tableBytes = settings.size * ITEM_BYTES};
}

void
kernelSetUp(void)
{
    for (uint64_t i = 0; i < settings.size; i++)
        itemWrite(itemAt(i), ItemWords, i + 1);
}

void
kernelOperate(uint64_t number)
{
    uint64_t first = 0;
    uint64_t second = 0;
    choosePair(number, &first, &second);
    uint64_t *a = itemAt(first);
    uint64_t *b = itemAt(second);
    txLog(a, ITEM_BYTES);
    txLog(b, ITEM_BYTES);
    txOrder();
    for (size_t i = 0; i < ItemWords; i++) {
        const uint64_t word = a[i];
        a[i] = b[i];
        b[i] = word;
    }
}

void
kernelRead(uint64_t *content)
{
    for (uint64_t i = 0; i < settings.size; i++)
        content[i] = itemRead(itemAt(i), ItemWords);
}

void
kernelModel(uint64_t operations, uint64_t *content)
{
    for (uint64_t i = 0; i < settings.size; i++)
        content[i] = i + 1;
    for (uint64_t number = 0; number < operations; number++) {
        uint64_t first = 0;
        uint64_t second = 0;
        choosePair(number, &first, &second);
        const uint64_t value = content[first];
        content[first] = content[second];
        content[second] = value;
    }
}
