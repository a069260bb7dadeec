// Adds single nodes to the RootSet, and drops them again, so that a crash at
// any cycle finds each leaf under a root that fits it. While a node is a root,
// its parent keeps the hash that it had for it.

#ifndef SECNVM_NVMM_CONTROLLER_ROOT_MOVER_HH
#define SECNVM_NVMM_CONTROLLER_ROOT_MOVER_HH

#include <vector>

#include "mem/secure/nvmm/controller/bmt_scheduler.hh"

namespace secnvm::nvmm
{

class RootMover
{
  public:
    RootMover(Context &context, MetadataStore &metadata, DevicePort &device,
              BmtScheduler &scheduler)
        : context(context), metadata(metadata), device(device),
          scheduler(scheduler)
    {}

    // One at a time, and while no update is between its leaf and its commit.
    // `done` runs in an event of its own.

    // Fetches and verifies the node first.
    void add(NodeLabel node, const Callback &done);
    // Hashes the node up to the next root, which changes in the cycle in which
    // the node ceases to be one. The path is then dirty. With `write` it is in
    // NVM instead, and so is every block that was written back before.
    void drop(NodeLabel node, bool write, const Callback &done);

  private:
    void begin(NodeLabel node, const Callback &then);
    void pathVerified();
    void finishDrop();
    void end();

    Context &context;
    MetadataStore &metadata;
    DevicePort &device;
    BmtScheduler &scheduler;
    // Pinned, from the node up.
    std::vector<MetadataBlock *> path;
    size_t unverified = 0;
    bool writesPath = false;
    Callback onEnd;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTROLLER_ROOT_MOVER_HH
