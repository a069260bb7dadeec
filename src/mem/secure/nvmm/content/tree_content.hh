// The hashes of the tree: what each update puts into its parent and at last
// into a root, and the check of every block that a miss brings on chip.

#ifndef SECNVM_NVMM_CONTENT_TREE_CONTENT_HH
#define SECNVM_NVMM_CONTENT_TREE_CONTENT_HH

#include <map>
#include <unordered_map>
#include <utility>
#include <vector>

#include "mem/secure/nvmm/content/metadata_content.hh"

namespace secnvm::nvmm
{

class TreeContent : public Observer
{
  public:
    TreeContent(const Context &context, PersistenceDomain &domain,
                MetadataContent &metadata)
        : layout(context.layout), roots(context.organization.roots),
          domain(domain), cipher(domain.cipher), metadata(metadata),
          workingRoot(domain.registers.root)
    {}

    void counterAdvanced(const Persist &persist) override;
    void released(const Persist &persist) override;
    void
    retired(const Persist &persist) override
    {
        updates.erase(persist.id);
    }

    void nodeUpdated(const Persist &persist) override;
    void nodeAddedToTuple(const Persist &persist) override;
    void handedOver(const Persist &from, const Persist &to) override;
    void rootCommitted(const Persist *persist) override;

    void rootAdded(NodeLabel node) override;
    void rootDropped(NodeLabel node, bool written) override;
    void metadataVerified(BlockKind kind, Addr addr) override;
    void metadataHashed(BlockKind, Addr addr) override;

  private:
    // A node as one update left it. At level 0 it starts with the root's hash.
    struct Version
    {
        NodeLabel node;
        uint64_t number = 0;
        LineData block{};
    };

    struct Update
    {
        Version pending;
        // Nodes that older updates handed over and that it has yet to reach.
        std::vector<Version> inherited;
        std::vector<Version> inTuple;

        const Version &newestPending() const;
    };

    // Gives the parent.
    Version hashIntoParent(NodeLabel node, const LineData &block);
    void commit(const Version &root);

    const MemoryLayout &layout;
    const RootSet &roots;
    PersistenceDomain &domain;
    MemoryCipher &cipher;
    MetadataContent &metadata;

    std::unordered_map<uint64_t, Update> updates;
    uint64_t versions = 0;
    NodeHash workingRoot;
    // By index: the roots that were hashed since commitLatestRoot().
    std::map<uint64_t, Version> latestRoots;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_TREE_CONTENT_HH
