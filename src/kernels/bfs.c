// Breadth-first search, top down. An operation takes one vertex off the queue
// and adds its new neighbours. When the queue is empty, a search from another
// root begins. The content is the level of each vertex, the root's being 1, as
// far as the levels are complete.

#include "graph.h"

enum
{
    OwnBytes = sizeof(uint32_t) + sizeof(Vertex),
};

// 0 for a vertex that this search has not reached.
#define LEVELS ((uint32_t *)POOL->table)
#define QUEUE ((Vertex *)POOL->table + settings.size)

const char kernelName[] = "bfs";

static uint64_t head;
static uint64_t tail;

static Vertex
drawRoot(uint64_t number)
{
    return below(draw(number) >> 32, settings.size);
}

Layout
kernelLayout(void)
{
    return graphLayout(OwnBytes);
}

void
kernelSetUp(void)
{
    graphBuild(OwnBytes);
}

void
kernelOperate(uint64_t number)
{
    uint32_t *const levels = LEVELS;
    Vertex *const queue = QUEUE;
    uint64_t end = tail;
    if (head == end) {
        for (Vertex vertex = 0; end > 0 && vertex < settings.size; vertex++)
            levels[vertex] = 0;
        queue[0] = drawRoot(number);
        levels[queue[0]] = 1;
        head = 0;
        end = 1;
    }
    const Vertex vertex = queue[head++];
    const uint32_t next = levels[vertex] + 1;
    const Vertex *const last = &neighbours[starts[vertex + 1]];
    for (const Vertex *at = &neighbours[starts[vertex]]; at != last; at++) {
        const Vertex other = *at;
        if (levels[other] == 0) {
            levels[other] = next;
            queue[end++] = other;
        }
    }
    tail = end;
}

void
kernelRead(uint64_t *content)
{
    const uint32_t complete = head < tail ? LEVELS[QUEUE[head]] : UINT32_MAX;
    uint64_t reached = 0;
    for (Vertex vertex = 0; vertex < settings.size; vertex++) {
        reached += LEVELS[vertex] != 0;
        if (LEVELS[vertex] <= complete)
            content[vertex] = LEVELS[vertex];
    }
    require(reached == tail, "the queue is not the vertices reached");
}

// Finds the vertices of the next level, with no queue, and counts them.
static uint64_t
sweepEdges(uint64_t level, uint64_t *content)
{
    uint64_t found = 0;
    for (uint64_t i = 0; i < edgeCount(); i++) {
        const Edge edge = drawEdge(i);
        for (int side = 0; side < 2; side++) {
            uint64_t *other = &content[edge.ends[!side]];
            if (content[edge.ends[side]] == level && *other == 0) {
                *other = level + 1;
                found++;
            }
        }
    }
    return found;
}

void
kernelModel(uint64_t operations, uint64_t *content)
{
    for (uint64_t done = 0; done < operations;) {
        for (Vertex vertex = 0; vertex < settings.size; vertex++)
            content[vertex] = 0;
        content[drawRoot(done)] = 1;
        for (uint64_t level = 1, width = 1; width > 0; level++) {
            done += width;
            if (done > operations)
                return;
            width = sweepEdges(level, content);
        }
    }
}
