// The two disks without a tree, against which the others are measured.

#include "mem/secure/block/tree.hh"

namespace secnvm::block
{

namespace
{

const Schemes plainDisk(
    {"plain", "No encryption and no integrity", Protection::None, {}, {}});
const Schemes
    aeadDisk({"aead",
              "AES-GCM on each block, which cannot tell old data from new",
              Protection::Aead,
              {},
              {}});

} // anonymous namespace

} // namespace secnvm::block
