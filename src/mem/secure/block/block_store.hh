// What a request does to the disk's blocks, tree and content, apart from when.
// Each block takes effect whole and at once, in the order of the calls.

#ifndef SECNVM_BLOCK_BLOCK_STORE_HH
#define SECNVM_BLOCK_BLOCK_STORE_HH

#include <memory>
#include <optional>
#include <vector>

#include "mem/secure/block/adversary.hh"
#include "mem/secure/block/policy.hh"
#include "mem/secure/block/written_blocks.hh"

namespace secnvm::block
{

class BlockStore
{
  public:
    BlockStore(const SchemeInfo &scheme, const TreeParts &parts,
               const Costs &costs, EventQueue &events, Resource &lock,
               const Callback &room_freed);

    // How far a request has come. It starts as Cursor().
    struct Cursor
    {
        uint64_t done = 0;
        // Of a trim: the blocks to empty.
        std::optional<std::vector<uint64_t>> trimmed;
    };

    // Returns false if the policy has no room; call it again once it has.
    bool serve(Request &request, Cursor &cursor);
    // The time that the tree has taken since the last call.
    Nanoseconds collect();

    // Each is null where the scheme or the parameters leave it out.
    std::unique_ptr<Tree> tree;
    std::unique_ptr<DataContent> data;
    std::unique_ptr<TreeContent> hashes;
    std::unique_ptr<Policy> policy;

  private:
    bool write(const Request &request, Cursor &cursor);
    bool trim(const Request &request, Cursor &cursor);
    void read(const Request &request);
    // Into `plain`, with functional=true.
    void readBlock(uint64_t block);

    DiskStats &stats;
    std::unique_ptr<HashTree> hashTree;
    std::unique_ptr<Adversary> adversary;
    WrittenBlocks written;
    BlockData plain{};
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_BLOCK_STORE_HH
