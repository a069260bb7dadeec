#include "mem/secure/block/block_store.hh"

#include <algorithm>
#include <cstring>

namespace secnvm::block
{

namespace
{

// The bytes that a request and a block have in common.
struct CommonBytes
{
    CommonBytes(const Request &request, uint64_t block)
    {
        const uint64_t start = block * BlockBytes;
        const uint64_t from = std::max(start, request.offset);
        inBlock = from - start;
        inRequest = request.data + (from - request.offset);
        count = std::min(start + BlockBytes, request.offset + request.bytes) -
                from;
    }

    uint64_t inBlock;
    uint8_t *inRequest;
    uint64_t count;
};

} // anonymous namespace

BlockStore::BlockStore(const SchemeInfo &scheme, const TreeParts &parts,
                       const Costs &costs, EventQueue &events, Resource &lock,
                       const Callback &room_freed)
    : stats(parts.stats)
{
    const ParamSet &params = parts.params;
    const uint64_t seed = params.count("seed");
    if (params.flag("functional")) {
        data = std::make_unique<DataContent>(
            seed, scheme.protection != Protection::None, stats, events);
        adversary = std::make_unique<Adversary>(params, *data);
    }
    if (!scheme.create)
        return;
    tree = scheme.create(parts);
    if (data)
        hashes = std::make_unique<TreeContent>(seed, *tree, *data);
    hashTree =
        std::make_unique<HashTree>(params, costs, *tree, hashes.get(), stats);
    policy = Policies::find("policy", params.text("policy"))
                 .create({params, costs, events, *hashTree, lock, stats,
                          data.get(), room_freed});
}

bool
BlockStore::serve(Request &request, Cursor &cursor)
{
    switch (request.op) {
    case Op::Read:
        read(request);
        break;
    case Op::Write:
        if (!write(request, cursor))
            return false;
        break;
    case Op::Trim:
        if (!trim(request, cursor))
            return false;
        break;
    case Op::Flush:
    case Op::Drain:
        if (policy)
            policy->drain();
        // A disk that has failed must not vouch for its state.
        if (policy && request.op == Op::Flush && !(data && data->failed()))
            hashTree->seal();
        break;
    }
    if (policy)
        policy->finished();
    if (data) {
        request.ok = !data->failed();
        if (request.op != Op::Flush && request.op != Op::Drain)
            adversary->watch();
    }
    return true;
}

Nanoseconds
BlockStore::collect()
{
    return hashTree ? hashTree->collect() : Nanoseconds();
}

bool
BlockStore::write(const Request &request, Cursor &cursor)
{
    const uint64_t end = request.endBlock();
    for (uint64_t block = request.firstBlock() + cursor.done; block < end;
         block++, cursor.done++) {
        if (policy && !policy->hasRoom(block))
            return false;
        if (!request.coversWhole(block)) {
            stats.count.partialBlocks++;
            readBlock(block);
        }
        Digest leaf{};
        if (data) {
            const CommonBytes common(request, block);
            std::memcpy(&plain[common.inBlock], common.inRequest,
                        common.count);
            leaf = data->write(block, plain);
        }
        stats.count.blockWrites++;
        written.add(block);
        if (policy)
            policy->write(block, leaf);
    }
    return true;
}

bool
BlockStore::trim(const Request &request, Cursor &cursor)
{
    if (!cursor.trimmed) {
        cursor.trimmed =
            written.take((request.offset + BlockBytes - 1) / BlockBytes,
                         (request.offset + request.bytes) / BlockBytes);
    }
    for (; cursor.done < cursor.trimmed->size(); cursor.done++) {
        const uint64_t block = (*cursor.trimmed)[cursor.done];
        if (policy && !policy->hasRoom(block))
            return false;
        stats.count.blockTrims++;
        if (data)
            data->trim(block);
        if (policy)
            policy->write(block, {});
    }
    return true;
}

void
BlockStore::read(const Request &request)
{
    for (uint64_t block = request.firstBlock(); block < request.endBlock();
         block++) {
        stats.count.blockReads++;
        if (adversary)
            adversary->beforeRead(block);
        readBlock(block);
        if (data) {
            const CommonBytes common(request, block);
            std::memcpy(common.inRequest, &plain[common.inBlock],
                        common.count);
        }
    }
}

void
BlockStore::readBlock(uint64_t block)
{
    if (policy)
        policy->read(block, data ? DataContent::leafIn(data->image, block)
                                 : Digest{});
    if (data)
        data->read(block, plain);
}

} // namespace secnvm::block
