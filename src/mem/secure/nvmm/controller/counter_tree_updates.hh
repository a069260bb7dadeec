// The steps of a counter tree. A node's counter in its parent steps with each
// persist below it if the tree is eager, and with each write of the node if it
// is lazy. That write is durable in the cycle of the step, so under a lazy
// tree NVM's copy of a node always fits its parent.
//
// A step that overflows gives the node's siblings new counters too. Each is
// read, given a new MAC and written, past the caches and in the background.

#ifndef SECNVM_NVMM_CONTROLLER_COUNTER_TREE_UPDATES_HH
#define SECNVM_NVMM_CONTROLLER_COUNTER_TREE_UPDATES_HH

#include <functional>
#include <unordered_map>
#include <vector>

#include "mem/secure/nvmm/metadata/metadata_store.hh"

namespace secnvm::nvmm
{

class CounterTreeUpdates
{
  public:
    CounterTreeUpdates(Context &context, MetadataStore &metadata,
                       DevicePort &device);

    void step(NodeLabel child);

    // Writes a block of a lazy tree, without the counters of persists that are
    // still locked. Until that is done, no counter of its children steps.
    void write(MetadataBlock &block);

    bool
    idle() const
    {
        return writing.empty() && rewrites == 0;
    }

    // Runs in the cycle of each such write.
    std::function<void(MetadataBlock &block, MetadataBlock &parent)> onWritten;

  private:
    void finishWrite(MetadataBlock &block, MetadataBlock &parent);
    bool hasLockedPersist(const MetadataBlock &block) const;

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    // By address, each with the children that wait for it.
    std::unordered_map<Addr, std::vector<Callback>> writing;
    uint64_t rewrites = 0;
    uint64_t &overflows;
    uint64_t &rewritten;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_COUNTER_TREE_UPDATES_HH
