#include "mem/secure/nvmm/schemes/undo_log.hh"

#include <utility>

#include "mem/secure/base/errors.hh"
#include "mem/secure/base/text.hh"

namespace secnvm::nvmm
{
namespace
{

constexpr unsigned LengthRegister = 0;
constexpr unsigned FrameBlocks = LineBytes / sizeof(Addr);

uint64_t
headerIndex(uint64_t entry)
{
    return entry / FrameBlocks * (FrameBlocks + 1);
}
uint64_t
blockIndex(uint64_t entry)
{
    return headerIndex(entry) + 1 + entry % FrameBlocks;
}

} // anonymous namespace

void
UndoLog::saveTuple(const Persist &persist, const Callback &saved)
{
    jobs.push({{}, 0, saved});
    for (const Addr addr :
         {persist.line, context.layout.counterAddr(persist.line),
          context.layout.macAddr(persist.line)})
        add(addr, true);
    if (persist.overflow && !context.config.chargeOverflow)
        addPage(persist.line, false);
    start();
}

void
UndoLog::savePage(const Persist &persist, const Callback &saved)
{
    jobs.push({{}, 0, saved});
    addPage(persist.line, true);
    start();
}

void
UndoLog::add(Addr addr, bool timed)
{
    if (!std::exchange(logged[addr], true))
        jobs.back().blocks.push_back({addr, timed});
}

void
UndoLog::addPage(Addr line, bool timed)
{
    forEachLineOfPage(line, [&](Addr each) {
        add(each, timed);
        add(context.layout.macAddr(each), timed);
    });
}

void
UndoLog::start()
{
    const auto arrived = [this, number = jobsDone + jobs.size() - 1] {
        jobs[number - jobsDone].readsLeft--;
        writeNext();
    };
    // One event more, so that `saved` never runs inside the call.
    Job &job = jobs.back();
    job.readsLeft = 1;
    context.events.after(Cycles(0), arrived);
    for (const Block &block : job.blocks) {
        if (block.timed) {
            job.readsLeft++;
            device.read(block.addr, context.layout.kindOf(block.addr),
                        arrived);
        }
    }
}

void
UndoLog::writeNext()
{
    if (writing || jobs.empty() || jobs.front().readsLeft > 0)
        return;
    writing = true;
    const std::vector<Block> blocks = std::move(jobs.front().blocks);
    const Callback done = [this] {
        context.events.after(Cycles(0), [this] { written(); });
    };
    if (blocks.empty())
        done();
    bool header_timed = false;
    for (const Block &block : blocks) {
        const uint64_t entry = length++;
        if (blockIndex(entry) >= storage.blocks()) {
            throw InputError(
                "an epoch's undo log has outgrown scheme_region=" +
                formatSize(context.config.schemeRegion) +
                "; raise that, or lower epoch_size");
        }
        storage.copy(blockIndex(entry), block.addr, {}, block.timed);
        setWord(header, entry % FrameBlocks, block.addr);
        header_timed |= block.timed;
        const bool last = &block == &blocks.back();
        if (last || length % FrameBlocks == 0)
            storage.write(headerIndex(entry), header, last ? done : Callback(),
                          std::exchange(header_timed, false));
    }
}

void
UndoLog::written()
{
    storage.setRegister(LengthRegister, length);
    writing = false;
    jobsDone++;
    jobs.pop().saved();
    writeNext();
}

void
UndoLog::clear()
{
    if (length > 0) {
        storage.setRegister(LengthRegister, length = 0);
        logged = {};
    }
}

void
UndoLog::rollBack(CrashImage &image)
{
    LineData addresses{};
    for (uint64_t entry = 0; entry < image.registers.scheme[LengthRegister];
         entry++) {
        if (entry % FrameBlocks == 0)
            addresses = image.readSchemeBlock(headerIndex(entry));
        image.write(wordOf(addresses, entry % FrameBlocks),
                    image.readSchemeBlock(blockIndex(entry)));
    }
    // A re-encryption of this epoch has just been undone with the rest.
    image.registers.reencryption = {};
}

} // namespace secnvm::nvmm
