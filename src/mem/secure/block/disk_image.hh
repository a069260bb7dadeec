// All that the untrusted device holds. An attacker may change any of it, or
// keep a copy and put that back. What is absent reads as freshly formatted.

#ifndef SECNVM_BLOCK_DISK_IMAGE_HH
#define SECNVM_BLOCK_DISK_IMAGE_HH

#include <array>
#include <map>
#include <vector>

#include "mem/secure/base/crypto.hh"
#include "mem/secure/block/tree.hh"

namespace secnvm::block
{

using BlockData = std::array<uint8_t, BlockBytes>;

struct StoredBlock
{
    BlockData data{};
    AesGcm::Iv iv{};
    Block128 tag{};
};

// A node's hash is the keyed SHA-256 of its width as a byte, `hashes`, and
// `names`, each name as 8 bytes with the lowest first. So the root covers the
// shape too.
struct StoredNode
{
    std::vector<Digest> hashes;
    // Empty while the node has its first children.
    std::vector<NodeName> names;
};

struct DiskImage
{
    std::map<uint64_t, StoredBlock> blocks;
    std::map<NodeName, StoredNode> nodes;
};

// What a flush leaves in trusted, non-volatile storage.
struct Seal
{
    NodeName root = 0;
    Digest hash{};
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_DISK_IMAGE_HH
