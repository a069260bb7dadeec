// Recovered plaintext as a file, by virtual address. Version 1 is the magic
// "SECNVMIM", the version and the cycle, and then for each page that is not
// all zeros its address and its 4096 bytes. Numbers have 64 bits,
// little-endian.

#ifndef SECNVM_NVMM_CRASH_MEMORY_DUMP_HH
#define SECNVM_NVMM_CRASH_MEMORY_DUMP_HH

#include <algorithm>
#include <array>
#include <fstream>
#include <map>
#include <string>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/types.hh"

namespace secnvm::nvmm
{

class MemoryDump
{
  public:
    void
    add(Addr line, const LineData &text)
    {
        if (text != LineData{})
            std::copy(text.begin(), text.end(),
                      &pages[pageNumber(line) * PageBytes][line % PageBytes]);
    }

    void
    save(const std::string &path, Cycles cycle) const
    {
        std::ofstream file(path, std::ios::binary);
        const auto put = [&](uint64_t word) {
            file.write(reinterpret_cast<const char *>(&word), sizeof(word));
        };
        file << "SECNVMIM";
        put(Version);
        put(cycle.count());
        for (const auto &[addr, bytes] : pages) {
            put(addr);
            file.write(reinterpret_cast<const char *>(bytes.data()),
                       PageBytes);
        }
        if (!file.flush())
            throw RunError("cannot write " + path);
    }

  private:
    static constexpr uint64_t Version = 1;

    std::map<Addr, std::array<uint8_t, PageBytes>> pages;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_MEMORY_DUMP_HH
