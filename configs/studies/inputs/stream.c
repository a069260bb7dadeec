// Fills 2,048 lines with non-temporal stores of 8 bytes, and then fences once.

#include <immintrin.h>

#include "secnvm.h"

static long long pool[2048 * 8] __attribute__((aligned(64)));

int
main(void)
{
    secnvm_persistent(pool, sizeof pool);
    secnvm_region_begin();
    for (unsigned i = 0; i < sizeof pool / sizeof *pool; i++)
        _mm_stream_si64(&pool[i], i);
    secnvm_fence();
    secnvm_region_end();
    return 0;
}
