// The bytes of the secure memory.
//
// gem5 compresses the whole of each memory that it backs, which takes a minute
// at 8 GiB however little is in use. So the controller is a null memory to
// gem5 and keeps its own store, of which only pages with content are saved.

#ifndef SECNVM_GEM5_BACKING_STORE_HH
#define SECNVM_GEM5_BACKING_STORE_HH

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace gem5
{

class BackingStore
{
  public:
    // Takes host memory only for the pages that are written.
    explicit BackingStore(uint64_t size);
    ~BackingStore();
    BackingStore(const BackingStore &) = delete;
    BackingStore &operator=(const BackingStore &) = delete;

    uint8_t *
    data() const
    {
        return bytes;
    }

    // Every write to data() must be noted, since no other page is saved.
    void
    noteWrite(uint64_t offset)
    {
        written[offset / ChunkBytes] = true;
    }

    // Visits the offset of each page that holds more than zeros.
    void forEachPage(const std::function<void(uint64_t)> &visit) const;

    // A failure is fatal.
    void save(const std::string &path) const;
    void load(const std::string &path);

  private:
    static constexpr uint64_t ChunkBytes = 1 << 18;

    const uint64_t size;
    uint8_t *bytes;
    std::vector<bool> written;
};

} // namespace gem5

#endif // SECNVM_GEM5_BACKING_STORE_HH
