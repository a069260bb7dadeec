// The recovery that all schemes share: from a crash image alone it rebuilds
// the tree, compares the root, checks every MAC and decrypts every line.
//
// That is a pure function of the image, so it is computed again only for the
// blocks that differ from the last image. A point then costs what changed
// since the one before, whatever the capacity and the footprint.

#ifndef SECNVM_NVMM_CRASH_RECOVERY_HH
#define SECNVM_NVMM_CRASH_RECOVERY_HH

#include <functional>
#include <optional>
#include <set>
#include <vector>

#include "mem/secure/nvmm/crash/crash_image.hh"

namespace secnvm::nvmm
{

class Recovery
{
  public:
    // Hears of every line whose plaintext may have changed.
    using Plaintexts = std::function<void(Addr line, const LineData &)>;

    Recovery(bool secure, Plaintexts plaintexts)
        : secure(secure), plaintexts(std::move(plaintexts))
    {}

    // To be called for every block that is written between two images.
    void
    noteWrite(Addr addr)
    {
        suspects[addr] = true;
    }

    void run(const CrashImage &image);

    bool
    treeVerifies() const
    {
        return rootMatches && staleNodes.empty();
    }
    // The lowest line whose MAC does not.
    std::optional<Addr>
    badMac() const
    {
        return badMacs.empty() ? std::nullopt
                               : std::optional(*badMacs.begin());
    }

  private:
    void compare(const CrashImage &image, Addr addr);
    void rebuildPath(const CrashImage &image, NodeLabel leaf, LineData block);
    void checkStoredNode(const CrashImage &image, NodeLabel node);
    void checkLine(const CrashImage &image, Addr line);

    bool secure;
    Plaintexts plaintexts;
    FlatMap<bool> suspects;
    std::vector<Addr> changedLines;

    // The last image's blocks and progress register, and what they gave.
    FlatMap<LineData> seen;
    ReencryptionProgress progress;
    FlatMap<LineData> rebuilt;
    std::optional<NodeHash> root;
    bool rootMatches = true;
    std::set<Addr> staleNodes;
    std::set<Addr> badMacs;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CRASH_RECOVERY_HH
