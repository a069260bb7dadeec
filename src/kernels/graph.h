// An undirected graph of `size` vertices, with eight edges for each, whose
// ends are drawn evenly. It lies in the pool's table as compressed sparse
// rows, behind the kernel's own arrays. A model reads the edges as they are
// drawn, and never those rows.

#ifndef SECNVM_KERNELS_GRAPH_H
#define SECNVM_KERNELS_GRAPH_H

#include "kernel.h"

enum
{
    EdgesPerVertex = 8,
};

typedef uint32_t Vertex;

typedef struct
{
    Vertex ends[2];
} Edge;

// The neighbours of v are those from starts[v] up to starts[v + 1].
static uint32_t *starts;
static Vertex *neighbours;

static inline uint64_t
edgeCount(void)
{
    return EdgesPerVertex * settings.size;
}

static inline Edge
drawEdge(uint64_t index)
{
    const uint64_t random = draw(~index);
    return (Edge){
        {below(random >> 32, settings.size), below(random, settings.size)}};
}

static inline uint32_t
degreeOf(Vertex vertex)
{
    return starts[vertex + 1] - starts[vertex];
}

// The kernel has `own` bytes for each vertex, at the table's start.
static inline Layout
graphLayout(size_t own)
{
    const size_t words = settings.size + 1 + 2 * edgeCount();
    return (Layout){.tableBytes =
                        own * settings.size + words * sizeof(Vertex)};
}

static inline void
graphBuild(size_t own)
{
    starts = (uint32_t *)((char *)POOL->table + own * settings.size);
    neighbours = starts + settings.size + 1;
    for (uint64_t i = 0; i < edgeCount(); i++) {
        const Edge edge = drawEdge(i);
        starts[edge.ends[0]]++;
        starts[edge.ends[1]]++;
    }
    for (Vertex vertex = 0; vertex < settings.size; vertex++)
        starts[vertex + 1] += starts[vertex];
    for (uint64_t i = 0; i < edgeCount(); i++) {
        const Edge edge = drawEdge(i);
        neighbours[--starts[edge.ends[0]]] = edge.ends[1];
        neighbours[--starts[edge.ends[1]]] = edge.ends[0];
    }
}

#endif // SECNVM_KERNELS_GRAPH_H
