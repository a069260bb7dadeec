// PageRank by Jacobi iteration, with a damping of 0.85. An operation gives one
// vertex its new rank, from the shares that its neighbours had in the last
// iteration. Ranks are in fixed point, so sums do not depend on their order.
// The content is the rank of each vertex.

#include <stdlib.h>

#include "graph.h"

enum
{
    OwnBytes = 3 * sizeof(uint64_t),
};

// The mean rank.
#define ONE (1UL << 32)
#define RANKS (POOL->table)

const char kernelName[] = "pagerank";

// A rank over its vertex's degree, in the last iteration and in this one.
static uint64_t *shares;
static uint64_t *newShares;
static Vertex cursor;

static uint64_t
damped(uint64_t sum)
{
    return (15 * ONE + 85 * sum) / 100;
}

static uint64_t
shareOf(uint64_t rank, uint64_t degree)
{
    return degree ? rank / degree : 0;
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
    shares = RANKS + settings.size;
    newShares = shares + settings.size;
    for (Vertex vertex = 0; vertex < settings.size; vertex++) {
        RANKS[vertex] = ONE;
        shares[vertex] = shareOf(ONE, degreeOf(vertex));
    }
}

void
kernelOperate(uint64_t number)
{
    (void)number;
    const Vertex vertex = cursor;
    const Vertex *const last = &neighbours[starts[vertex + 1]];
    uint64_t sum = 0;
    for (const Vertex *at = &neighbours[starts[vertex]]; at != last; at++)
        sum += shares[*at];
    const uint64_t rank = damped(sum);
    newShares[vertex] = shareOf(rank, degreeOf(vertex));
    RANKS[vertex] = rank;
    if (++cursor == settings.size) {
        uint64_t *const old = shares;
        shares = newShares;
        newShares = old;
        cursor = 0;
    }
}

void
kernelRead(uint64_t *content)
{
    for (Vertex vertex = 0; vertex < settings.size; vertex++)
        content[vertex] = RANKS[vertex];
}

// It pushes each share along the edges, where the kernel pulls.
void
kernelModel(uint64_t operations, uint64_t *content)
{
    uint64_t *degrees = scratch(settings.size, sizeof(*degrees));
    uint64_t *sums = scratch(settings.size, sizeof(*sums));
    for (uint64_t i = 0; i < 2 * edgeCount(); i++)
        degrees[drawEdge(i / 2).ends[i % 2]]++;
    for (Vertex vertex = 0; vertex < settings.size; vertex++)
        content[vertex] = ONE;
    for (uint64_t left = operations; left > 0;) {
        for (uint64_t i = 0; i < 2 * edgeCount(); i++) {
            const Edge edge = drawEdge(i / 2);
            const Vertex from = edge.ends[i % 2];
            sums[edge.ends[1 - i % 2]] +=
                shareOf(content[from], degrees[from]);
        }
        for (Vertex vertex = 0; vertex < settings.size && left > 0; vertex++) {
            content[vertex] = damped(sums[vertex]);
            sums[vertex] = 0;
            left--;
        }
    }
    free(degrees);
    free(sums);
}
