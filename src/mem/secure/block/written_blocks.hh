// The blocks that hold data. A trim changes only these, so its cost follows
// what was written and not the length of its range.

#ifndef SECNVM_BLOCK_WRITTEN_BLOCKS_HH
#define SECNVM_BLOCK_WRITTEN_BLOCKS_HH

#include <algorithm>
#include <cstdint>
#include <vector>

#include "mem/secure/base/flat_map.hh"

namespace secnvm::block
{

class WrittenBlocks
{
  public:
    void
    add(uint64_t block)
    {
        words[block / 64] |= uint64_t(1) << block % 64;
    }

    // Removes those from `first` up to `end`, and returns them in order.
    std::vector<uint64_t>
    take(uint64_t first, uint64_t end)
    {
        std::vector<uint64_t> keys;
        if (first < end && (end - first) / 64 > words.size()) {
            words.forEach([&](uint64_t key, uint64_t) {
                if (key >= first / 64 && key * 64 < end)
                    keys.push_back(key);
            });
            std::sort(keys.begin(), keys.end());
        } else {
            for (uint64_t key = first / 64; key * 64 < end; key++)
                keys.push_back(key);
        }

        std::vector<uint64_t> taken;
        for (const uint64_t key : keys) {
            uint64_t *word = words.find(key);
            for (uint64_t bit = 0; word && bit < 64; bit++) {
                const uint64_t block = key * 64 + bit;
                if (*word >> bit & 1 && block >= first && block < end) {
                    *word ^= uint64_t(1) << bit;
                    taken.push_back(block);
                }
            }
        }
        return taken;
    }

  private:
    FlatMap<uint64_t> words;
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_WRITTEN_BLOCKS_HH
