#include "mem/secure/nvmm/snapshot.hh"

#include <algorithm>

#include "mem/secure/nvmm/metadata_store.hh"

namespace secnvm::nvmm
{

Snapshot
takeSnapshot(Context &context, MetadataStore &metadata)
{
    Snapshot snapshot;
    context.pages.forEach([&](Addr addr, const PageState &page) {
        if (page.minors != decltype(page.minors){})
            snapshot.pages.push_back({addr, page.minors});
    });

    snapshot.treeArity = context.config.treeArity;
    snapshot.treeLevels = context.config.treeLevels;
    std::vector<MetadataBlock *> cached = metadata.cachedBlocks();
    std::stable_sort(cached.begin(), cached.end(),
                     [](const MetadataBlock *a, const MetadataBlock *b) {
                         return a->lastUse < b->lastUse;
                     });
    for (const MetadataBlock *block : cached)
        snapshot.blocks.push_back({block->addr, block->kind, block->node});
    return snapshot;
}

void
loadSnapshot(const Snapshot &snapshot, Context &context,
             MetadataStore &metadata)
{
    if (!context.traits.secure)
        return;
    for (const Snapshot::Page &page : snapshot.pages)
        context.pages[page.addr].minors = page.minors;

    const Config &config = context.config;
    if (config.idealMetadata || snapshot.treeArity != config.treeArity ||
        snapshot.treeLevels != config.treeLevels)
        return;
    for (const Snapshot::Block &block : snapshot.blocks)
        metadata.preload(block.kind, block.addr, block.node);
}

void
cleanUntimed(Context &context, MetadataStore &metadata)
{
    context.pages.forEach(
        [](Addr, PageState &page) { page.dirty = page.flushed = 0; });
    for (MetadataBlock *block : metadata.cachedBlocks())
        block->dirty = false;
}

} // namespace secnvm::nvmm
