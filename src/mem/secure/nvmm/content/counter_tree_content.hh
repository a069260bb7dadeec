// The counters and MACs of a counter tree: what each step changes, and the
// check of every block that a miss brings on chip.

#ifndef SECNVM_NVMM_CONTENT_COUNTER_TREE_CONTENT_HH
#define SECNVM_NVMM_CONTENT_COUNTER_TREE_CONTENT_HH

#include <map>
#include <unordered_map>

#include "mem/secure/nvmm/content/metadata_content.hh"

namespace secnvm::nvmm
{

class CounterTreeContent : public Observer
{
  public:
    CounterTreeContent(const Context &context, PersistenceDomain &domain,
                       MetadataContent &metadata)
        : parts(context.organization), layout(context.layout), domain(domain),
          cipher(domain.cipher), metadata(metadata)
    {}

    void counterAdvanced(const Persist &persist) override;
    void nodeUpdated(const Persist &persist) override;
    void
    nodeAddedToTuple(const Persist &persist) override
    {
        updates.at(persist.id).joinsTuple = true;
    }
    void released(const Persist &persist) override;
    void rootCommitted(const Persist *persist) override;
    void
    retired(const Persist &persist) override
    {
        updates.erase(persist.id);
    }

    void metadataHashed(BlockKind kind, Addr addr) override;
    void metadataVerified(BlockKind kind, Addr addr) override;

  private:
    struct Update
    {
        // The pending node, as this update left it. It has no MAC yet.
        LineData pending{};
        bool joinsTuple = false;
        std::map<Addr, LineData> inTuple;
    };

    Addr
    parentAddr(NodeLabel node) const
    {
        return layout.nodeAddr(layout.tree.parent(node));
    }
    // Steps the node's counter on chip, and gives `block` the MAC for that.
    void step(NodeLabel node, LineData &block);
    // Each copy that fitted the parent `before` is made to fit it `after`.
    void renew(NodeLabel node, const LineData &before, const LineData &after);

    const Organization &parts;
    const MemoryLayout &layout;
    PersistenceDomain &domain;
    MemoryCipher &cipher;
    MetadataContent &metadata;
    std::unordered_map<uint64_t, Update> updates;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_CONTENT_COUNTER_TREE_CONTENT_HH
