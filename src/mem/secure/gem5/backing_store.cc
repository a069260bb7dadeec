#include "mem/secure/gem5/backing_store.hh"

#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>

#include "base/logging.hh"
#include "mem/secure/base/types.hh"
#include "mem/secure/gem5/packed_file.hh"

namespace gem5
{
namespace
{

constexpr uint64_t NoMorePages = ~uint64_t(0);

} // anonymous namespace

BackingStore::BackingStore(uint64_t size)
    : size(size), bytes(static_cast<uint8_t *>(mmap(
                      nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      written(size / ChunkBytes + 1)
{
    fatal_if(bytes == MAP_FAILED, "cannot map %d bytes for the memory: %s",
             size, std::strerror(errno));
}

BackingStore::~BackingStore()
{
    munmap(bytes, size);
}

void
BackingStore::forEachPage(const std::function<void(uint64_t)> &visit) const
{
    static constexpr std::array<uint8_t, secnvm::PageBytes> Zeros{};
    for (uint64_t chunk = 0; chunk < size; chunk += ChunkBytes) {
        if (!written[chunk / ChunkBytes])
            continue;
        const uint64_t end = std::min(chunk + ChunkBytes, size);
        for (uint64_t page = chunk; page < end; page += Zeros.size()) {
            if (std::memcmp(bytes + page, Zeros.data(), Zeros.size()) != 0)
                visit(page);
        }
    }
}

void
BackingStore::save(const std::string &path) const
{
    PackedFile file(path, PackedFile::Write);
    forEachPage([&](uint64_t page) {
        file.put(page);
        file.put(bytes + page, secnvm::PageBytes);
    });
    file.put(NoMorePages);
    file.finishWriting();
}

void
BackingStore::load(const std::string &path)
{
    PackedFile file(path, PackedFile::Read);
    for (uint64_t page = file.get(); page != NoMorePages; page = file.get()) {
        fatal_if(page > size - secnvm::PageBytes, "%s is damaged", path);
        file.get(bytes + page, secnvm::PageBytes);
        noteWrite(page);
    }
    file.finishReading();
}

} // namespace gem5
