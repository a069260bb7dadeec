#include "mem/secure/nvmm/snapshot.hh"

#include <algorithm>

#include "mem/secure/nvmm/metadata/metadata_store.hh"

namespace secnvm::nvmm
{

namespace
{

std::string
layoutOf(const ParamSet &params)
{
    return describeLayout(params.text("counters"), params.text("macs"),
                          params.text("tree"), params.count("tree_arity"),
                          params.count("tree_levels"));
}

std::string
formatOf(const ParamSet &params, const Organization &parts)
{
    return params.text("counters") + (parts.counterTree ? " with MACs" : "");
}

// A snapshot has the addresses of this one, and so fits either placement.
MemoryLayout
alignedLayout(ParamSet params, const Organization &parts)
{
    params.set("metadata_placement", "aligned");
    return {params, parts.counters.get(), parts.macs.get(), parts.tree.get()};
}

Snapshot::Block
relocated(Snapshot::Block block, const MemoryLayout &from,
          const MemoryLayout &to)
{
    block.addr = block.kind == BlockKind::Mac
                     ? to.macAddr(from.firstLineOf(block.addr))
                     : to.nodeAddr(block.node);
    return block;
}

} // anonymous namespace

std::string
describeLayout(const std::string &counters, const std::string &macs,
               const std::string &tree, uint64_t arity, uint64_t levels)
{
    return join(
        {counters, macs, tree, std::to_string(arity), std::to_string(levels)});
}

Snapshot
takeSnapshot(const ParamSet &params, Context &context, MetadataStore &metadata)
{
    Snapshot snapshot{
        formatOf(params, context.organization), {}, layoutOf(params), {}};
    context.pages.forEachCounterBlock([&](Addr line, const LineData &block) {
        if (block != LineData{})
            snapshot.counters.push_back({line, block});
    });

    std::vector<MetadataBlock *> cached = metadata.cachedBlocks();
    std::stable_sort(cached.begin(), cached.end(),
                     [](const MetadataBlock *a, const MetadataBlock *b) {
                         return a->lastUse < b->lastUse;
                     });
    const MemoryLayout aligned = alignedLayout(params, context.organization);
    for (const MetadataBlock *block : cached) {
        snapshot.blocks.push_back(relocated(
            {block->addr, block->kind, block->node}, context.layout, aligned));
    }
    return snapshot;
}

bool
loadSnapshot(const Snapshot &snapshot, const ParamSet &params,
             Context &context, MetadataStore &metadata)
{
    if (snapshot.format != formatOf(params, context.organization))
        return snapshot.blocks.empty() || !context.organization.counters;
    for (const Snapshot::Counters &each : snapshot.counters)
        context.pages[each.line].counterBlock(each.line) = each.block;
    if (context.config.idealMetadata)
        return true;

    const MemoryLayout aligned = alignedLayout(params, context.organization);
    // A part's own parameters can move blocks too.
    const auto in_place = [&](const Snapshot::Block &block) {
        return aligned.kindOf(block.addr) == block.kind &&
               (block.kind == BlockKind::Mac ||
                aligned.nodeAt(block.addr) == block.node);
    };
    if (snapshot.layout != layoutOf(params) ||
        !std::all_of(snapshot.blocks.begin(), snapshot.blocks.end(), in_place))
        return snapshot.blocks.empty();
    for (const Snapshot::Block &block : snapshot.blocks) {
        if (block.kind != BlockKind::Tree ||
            block.node.level > context.organization.roots.level())
            metadata.preload(block.kind,
                             relocated(block, aligned, context.layout).addr,
                             block.node);
    }
    return true;
}

void
cleanUntimed(Context &context, MetadataStore &metadata)
{
    context.pages.forEach(
        [](Addr, PageState &page) { page.dirty = page.flushed = 0; });
    for (MetadataBlock *block : metadata.cachedBlocks())
        block->dirty = block->unhashed = false;
}

} // namespace secnvm::nvmm
