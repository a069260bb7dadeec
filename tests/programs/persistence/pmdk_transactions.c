// A region of 1,000 transactions of libpmemobj, each of which logs and changes
// two words. With an argument, it marks the pool as persistent.

#include <libpmemobj.h>
#include <unistd.h>

#include "secnvm.h"

#ifndef TRANSACTIONS
#define TRANSACTIONS 1000
#endif

struct Root
{
    uint64_t counts[4096];
    uint64_t sum;
};

int
main(int argc, char **argv)
{
    (void)argv;
    unlink("pool");
    PMEMobjpool *pool =
        pmemobj_create("pool", "counts", PMEMOBJ_MIN_POOL, 0600);
    if (!pool)
        return 1;
    struct Root *root = pmemobj_direct(pmemobj_root(pool, sizeof *root));
    if (argc > 1)
        secnvm_persistent(pool, PMEMOBJ_MIN_POOL);
    secnvm_region_begin();
    unsigned state = 1;
    for (int i = 0; i < TRANSACTIONS; i++) {
        state = state * 1103515245 + 12345;
        uint64_t *count = &root->counts[state >> 16 & 4095];
        TX_BEGIN(pool)
        {
            pmemobj_tx_add_range_direct(count, sizeof *count);
            ++*count;
            pmemobj_tx_add_range_direct(&root->sum, sizeof root->sum);
            root->sum++;
        }
        TX_END
    }
    secnvm_region_end();
    const int wrong = root->sum != TRANSACTIONS;
    pmemobj_close(pool);
    return wrong;
}
