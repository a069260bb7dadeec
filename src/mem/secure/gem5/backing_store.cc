#include "mem/secure/gem5/backing_store.hh"

#include <sys/mman.h>
#include <zlib.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/logging.hh"

namespace gem5
{
namespace
{

// A gzip file of little-endian words and of bytes. zlib checks its checksum.
class PackedFile
{
  public:
    PackedFile(const std::string &path, const char *mode)
        : path(path), file(gzopen(path.c_str(), mode))
    {
        fatal_if(!file, "cannot open %s: %s", path, std::strerror(errno));
    }

    void
    put(const void *data, unsigned size)
    {
        fatal_if(gzwrite(file, data, size) == 0, "cannot write %s", path);
    }

    void
    put(uint64_t word)
    {
        put(&word, sizeof word);
    }

    void
    get(void *data, unsigned size)
    {
        fatal_if(gzread(file, data, size) != int(size), "%s is damaged", path);
    }

    uint64_t
    get()
    {
        uint64_t word = 0;
        get(&word, sizeof word);
        return word;
    }

    void
    finishWriting()
    {
        fatal_if(gzclose(file) != Z_OK, "cannot write %s", path);
    }

    void
    finishReading()
    {
        char extra = 0;
        fatal_if(gzread(file, &extra, 1) != 0 || gzclose(file) != Z_OK,
                 "%s is damaged", path);
    }

  private:
    const std::string path;
    gzFile file;
};

constexpr const char *FastestPacking = "wb1";
constexpr uint64_t NoMorePages = ~uint64_t(0);

} // anonymous namespace

BackingStore::BackingStore(uint64_t size)
    : size(size), bytes(static_cast<uint8_t *>(mmap(
                      nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)))
{
    fatal_if(bytes == MAP_FAILED, "cannot map %d bytes for the memory: %s",
             size, std::strerror(errno));
}

BackingStore::~BackingStore()
{
    munmap(bytes, size);
}

void
BackingStore::save(const std::string &path, uint64_t used) const
{
    static constexpr std::array<uint8_t, secnvm::PageBytes> Zeros{};
    PackedFile file(path, FastestPacking);
    for (uint64_t page = 0; page < used; page += Zeros.size()) {
        if (std::memcmp(bytes + page, Zeros.data(), Zeros.size()) != 0) {
            file.put(page);
            file.put(bytes + page, Zeros.size());
        }
    }
    file.put(NoMorePages);
    file.finishWriting();
}

void
BackingStore::load(const std::string &path)
{
    PackedFile file(path, "rb");
    for (uint64_t page = file.get(); page != NoMorePages; page = file.get()) {
        fatal_if(page > size - secnvm::PageBytes, "%s is damaged", path);
        file.get(bytes + page, secnvm::PageBytes);
    }
    file.finishReading();
}

void
saveSnapshot(const std::string &path, const secnvm::nvmm::Snapshot &snapshot)
{
    PackedFile file(path, FastestPacking);
    file.put(snapshot.pages.size());
    for (const auto &page : snapshot.pages) {
        file.put(page.addr);
        file.put(page.minors.data(), page.minors.size());
    }
    file.put(snapshot.treeArity);
    file.put(snapshot.treeLevels);
    file.put(snapshot.blocks.size());
    for (const auto &block : snapshot.blocks) {
        file.put(block.addr);
        file.put(static_cast<uint64_t>(block.kind));
        file.put(block.node.level);
        file.put(block.node.index);
    }
    file.finishWriting();
}

secnvm::nvmm::Snapshot
readSnapshot(const std::string &path)
{
    secnvm::nvmm::Snapshot snapshot;
    PackedFile file(path, "rb");
    for (uint64_t left = file.get(); left > 0; left--) {
        auto &page = snapshot.pages.emplace_back();
        page.addr = file.get();
        file.get(page.minors.data(), page.minors.size());
    }
    snapshot.treeArity = file.get();
    snapshot.treeLevels = file.get();
    for (uint64_t left = file.get(); left > 0; left--) {
        auto &block = snapshot.blocks.emplace_back();
        block.addr = file.get();
        block.kind = static_cast<secnvm::BlockKind>(file.get());
        block.node.level = file.get();
        block.node.index = file.get();
    }
    file.finishReading();
    return snapshot;
}

} // namespace gem5
