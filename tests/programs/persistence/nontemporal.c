// Makes 1,000 lines durable, with a fence for each. The argument names the
// instruction that writes them, or is clwb for a plain store and a flush.
// With "stream" they all share one fence.

#include <immintrin.h>
#include <string.h>

#include "secnvm.h"

static long long pool[1000][8] __attribute__((aligned(64)));

#define EACH_LINE(name, ...)                                                  \
    if (strcmp(argv[1], name) == 0) {                                         \
        secnvm_region_begin();                                                \
        for (int i = 0; i < 1000; i++) {                                      \
            __asm__ volatile(__VA_ARGS__                                      \
                             :                                                \
                             : "D"(pool[i])                                   \
                             : "xmm0", "r8", "memory");                       \
            secnvm_fence();                                                   \
        }                                                                     \
        secnvm_region_end();                                                  \
    }

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    secnvm_persistent(pool, sizeof pool);
    EACH_LINE("clwb", "movq %0, (%0); clwb (%0)")
    EACH_LINE("mov", "movq %0, (%0)")
    EACH_LINE("movnti", "movnti %0, (%0)")
    EACH_LINE("movntps", "movntps %%xmm0, (%0)")
    EACH_LINE("movntdq", "movntdq %%xmm0, (%0)")
    EACH_LINE("maskmovdqu",
              "pcmpeqb %%xmm0, %%xmm0; maskmovdqu %%xmm0, %%xmm0")
    EACH_LINE("vmovntpd", "vmovntpd %%ymm0, (%0)")
    // r8 needs the three-byte encoding.
    EACH_LINE("vmovntdq", "movq %0, %%r8; vmovntdq %%ymm0, (%%r8)")
    if (strcmp(argv[1], "stream") == 0) {
        secnvm_region_begin();
        for (int i = 0; i < 1000; i++) {
            for (volatile int wait = 0; wait < 40; wait++) {
            }
            _mm_stream_si64(pool[i], i);
        }
        secnvm_fence();
        secnvm_region_end();
    }
    return 0;
}
