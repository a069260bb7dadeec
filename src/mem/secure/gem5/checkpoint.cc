#include "mem/secure/gem5/checkpoint.hh"

#include "mem/secure/gem5/packed_file.hh"
#include "mem/secure/nvmm/organization/counters/split.hh"
#include "mem/secure/nvmm/snapshot.hh"

namespace gem5
{

namespace
{

using secnvm::nvmm::Snapshot;

constexpr unsigned CheckpointFormat = 2;

void
putText(PackedFile &file, const std::string &text)
{
    file.put(text.size());
    file.put(text.data(), text.size());
}

std::string
getText(PackedFile &file)
{
    std::string text;
    for (uint64_t left = file.get(); left > 0; left--)
        file.get(&(text += ' ').back(), 1);
    return text;
}

void
saveSnapshot(const std::string &path, const Snapshot &snapshot)
{
    PackedFile file(path, PackedFile::Write);
    file.put(snapshot.counters.size());
    for (const Snapshot::Counters &each : snapshot.counters) {
        file.put(each.line);
        file.put(each.block.data(), each.block.size());
    }
    putText(file, snapshot.format);
    putText(file, snapshot.layout);
    file.put(snapshot.blocks.size());
    for (const Snapshot::Block &block : snapshot.blocks) {
        file.put(block.addr);
        file.put(static_cast<uint64_t>(block.kind));
        file.put(block.node.level);
        file.put(block.node.index);
    }
    file.finishWriting();
}

// Each block was a page's minors, a byte each, and a tree's shape followed.
void
migrateFormatOne(PackedFile &file, Snapshot &snapshot)
{
    for (Snapshot::Counters &page : snapshot.counters) {
        const secnvm::LineData minors = std::exchange(page.block, {});
        for (unsigned line = 0; line < minors.size(); line++)
            secnvm::nvmm::setMinor(page.block, line * secnvm::LineBytes,
                                   minors[line]);
    }
    const uint64_t arity = file.get();
    const uint64_t levels = file.get();
    snapshot.format = "split";
    snapshot.layout = secnvm::nvmm::describeLayout("split", "separate",
                                                   "bonsai", arity, levels);
}

Snapshot
readSnapshot(const std::string &path, unsigned format)
{
    Snapshot snapshot;
    PackedFile file(path, PackedFile::Read);
    for (uint64_t left = file.get(); left > 0; left--) {
        Snapshot::Counters &each = snapshot.counters.emplace_back();
        each.line = file.get();
        file.get(each.block.data(), each.block.size());
    }
    if (format == 1) {
        migrateFormatOne(file, snapshot);
    } else {
        snapshot.format = getText(file);
        snapshot.layout = getText(file);
    }
    for (uint64_t left = file.get(); left > 0; left--) {
        Snapshot::Block &block = snapshot.blocks.emplace_back();
        block.addr = file.get();
        block.kind = static_cast<secnvm::BlockKind>(file.get());
        block.node.level = file.get();
        block.node.index = file.get();
    }
    file.finishReading();
    return snapshot;
}

} // anonymous namespace

void
saveCheckpoint(CheckpointOut &cp, const memory::AbstractMemory &owner,
               secnvm::nvmm::SecureMemory &model, const BackingStore *store)
{
    paramOut(cp, "format", CheckpointFormat);
    paramOut(cp, "capacity", owner.size());
    paramOut(cp, "ownStore", store != nullptr);
    const std::string stem = CheckpointIn::dir() + "/" + owner.name();
    saveSnapshot(stem + ".model", model.snapshot());
    if (store)
        store->save(stem + ".pages");
}

void
loadCheckpoint(CheckpointIn &cp, const memory::AbstractMemory &owner,
               secnvm::nvmm::SecureMemory &model, BackingStore *store)
{
    unsigned format = 0;
    uint64_t capacity = 0;
    bool own_store = false;
    optParamIn(cp, "format", format, false);
    fatal_if(format < 1 || format > CheckpointFormat,
             "%s reads checkpoints of formats 1 to %d, not %d", owner.name(),
             CheckpointFormat, format);
    paramIn(cp, "capacity", capacity);
    paramIn(cp, "ownStore", own_store);
    fatal_if(capacity != owner.size() || own_store != (store != nullptr),
             "%s must have the checkpoint's range (%d bytes) and null=%s",
             owner.name(), capacity, own_store ? "True" : "False");
    const std::string stem = cp.getCptDir() + "/" + owner.name();
    const bool whole = model.restore(readSnapshot(stem + ".model", format));
    warn_if(
        !whole,
        "%s starts with cold metadata caches, since it has functional=true, "
        "or other parts or another shape of tree than the checkpoint",
        owner.name());
    if (store)
        store->load(stem + ".pages");
}

} // namespace gem5
