// Stands in for include/secnvm.h, and gives a kernel the weakest memory that
// it must survive: only a line that was flushed and then fenced is sure to be
// durable, and any other changed word may or may not be. Just before each
// fence of the region it writes such an image to the next file, 0, 1, 2, ...

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The kernel's files share one copy.
struct
{
    const uint64_t *live;
    // What the fences have made durable, and what the next will.
    uint64_t *durable;
    uint64_t *flushed;
    size_t bytes;
    int inRegion;
    int images;
} nvm __attribute__((weak));

static inline void
secnvm_persistent(const void *address, size_t bytes)
{
    nvm.live = address;
    nvm.bytes = bytes;
    nvm.durable = calloc(1, bytes);
    nvm.flushed = calloc(1, bytes);
}

static inline void
secnvm_flush(const void *address, size_t bytes)
{
    const size_t start = (const char *)address - (const char *)nvm.live;
    for (size_t at = start / 64 * 64; at < start + bytes; at += 64)
        memcpy(nvm.flushed + at / 8, nvm.live + at / 8, 64);
}

static inline void
secnvm_fence(void)
{
    if (nvm.inRegion) {
        char name[16];
        sprintf(name, "%d", nvm.images++);
        FILE *file = fopen(name, "wb");
        // Of the changed words: none, a third, two thirds or all.
        const long share = random() % 4;
        for (size_t i = 0; i < nvm.bytes / 8; i++) {
            const int kept =
                nvm.live[i] != nvm.durable[i] && random() % 3 < share;
            fwrite_unlocked(kept ? &nvm.live[i] : &nvm.durable[i], 8, 1, file);
        }
        fclose(file);
    }
    memcpy(nvm.durable, nvm.flushed, nvm.bytes);
}

#define secnvm_persist(address, bytes)                                        \
    (secnvm_flush(address, bytes), secnvm_fence())
#define secnvm_region_begin() (nvm.inRegion = 1)
#define secnvm_region_end() (nvm.inRegion = 0)
