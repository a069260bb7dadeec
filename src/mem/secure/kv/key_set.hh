// A set of data keys, at a bit each where they are dense.

#ifndef SECNVM_KV_KEY_SET_HH
#define SECNVM_KV_KEY_SET_HH

#include "mem/secure/base/flat_map.hh"

namespace secnvm::kv
{

class KeySet
{
  public:
    // Returns whether the key is new.
    bool
    add(uint64_t key)
    {
        uint64_t &word = words[key / 64];
        const uint64_t before = word;
        word |= uint64_t(1) << key % 64;
        return word != before;
    }

  private:
    FlatMap<uint64_t> words;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_KEY_SET_HH
