// The work that a worker has done, on both sides of the log. Simulated time
// comes from these counts and a host profile, and from nothing else.

#ifndef SECNVM_KV_WORK_HH
#define SECNVM_KV_WORK_HH

#include <cstdint>

namespace secnvm::kv
{

struct Work
{
    uint64_t merkleHashes = 0;
    uint64_t merkleBytes = 0;
    uint64_t multisetHashes = 0;
    uint64_t multisetBytes = 0;
    uint64_t macs = 0;
    uint64_t macBytes = 0;
    uint64_t accesses = 0;
    uint64_t migrations = 0;
    uint64_t calls = 0;
    uint64_t crossings = 0;
    uint64_t comparisons = 0;
    // The rest cost nothing of their own.
    uint64_t merkleAdds = 0;
    uint64_t inserts = 0;
    uint64_t absenceProofs = 0;
    uint64_t toDeferred = 0;
    uint64_t toMerkle = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_WORK_HH
