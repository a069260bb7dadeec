// What the adapter in src/nvmain offers. It is compiled apart, against the
// user's NVMain, so that nothing else needs NVMain to build or to run.

#ifndef SECNVM_DEVICE_NVMAIN_API_HH
#define SECNVM_DEVICE_NVMAIN_API_HH

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "mem/secure/base/types.hh"

namespace secnvm
{

// One NVMain memory system. NVMain has global state, so no two threads may be
// inside any of these at once.
class NvmainSystem
{
  public:
    using Settings = std::vector<std::pair<std::string, std::string>>;

    virtual ~NvmainSystem() = default;

    // The bytes that it addresses; it would wrap an address past them.
    virtual uint64_t bytes() = 0;

    // Runs all that is due up to `time`, and appends the tags of the reads
    // that complete. Returns how many requests of any kind did.
    virtual uint64_t advance(Picoseconds time,
                             std::vector<uint32_t> &answered) = 0;

    // Picoseconds::never() if it has nothing to do.
    virtual Picoseconds nextEvent() = 0;

    virtual bool hasRoom(Addr line, bool write) = 0;

    // Returns false to refuse.
    virtual bool issue(Addr line, bool write, uint32_t tag) = 0;

    // Completes every request, and gives NVMain's listing of statistics, after
    // a line `picoseconds TIME`. NVMain cannot go on from either.
    virtual std::string finish() = 0;
};

// The adapter's file, and its one function, which has this type.
constexpr const char *NvmainAdapterName = "libsecnvm-nvmain.so";
constexpr const char *NvmainOpenName = "secnvmOpenNvmain1";
using NvmainOpen = NvmainSystem *(const NvmainSystem::Settings &settings,
                                  uint64_t seed);

} // namespace secnvm

#endif // SECNVM_DEVICE_NVMAIN_API_HH
