#include "mem/secure/gem5/trace_recorder.hh"

#include <algorithm>
#include <array>
#include <fstream>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "base/logging.hh"
#include "cpu/o3/cpu.hh"
#include "cpu/o3/dyn_inst.hh"
#include "mem/secure/base/errors.hh"
#include "mem/secure/gem5/persist_unit.hh"
#include "mem/secure/gem5/release.hh"
#include "mem/secure/gem5/trace_dataflow.hh"
#include "params/BaseO3CPU.hh"
#include "workloads/trace/writer.hh"

namespace gem5
{

// The times in a trace are those of a front end that nothing holds up. The
// real one's include the stalls of this run's memory, so a time is either
// rebuilt from the rules of O3's fetch stage, or measured and then bounded by
// what it would be without a stall.
class TraceRecorder::Recording
{
  public:
    Recording(const Params &p, o3::CPU &cpu)
        : unit(*p.unit), cpu(cpu),
          o3(static_cast<const BaseO3CPUParams &>(cpu.params())),
          period(cpu.clockPeriod()), storeValues(p.store_values),
          file(p.path, std::ios::binary), writer(file, p.path),
          dataflow(period), computed(issueQueueEntries(o3)),
          recorded(cpu.getCurrentInstCount(0)), first(recorded)
    {
        listen("InstAccessComplete", &Recording::lineArrived);
        listen("Fetch", &Recording::fetched);
        listen("Dispatch", &Recording::dispatched);
        listen("Squash", &Recording::squashed);
        listen("Commit", &Recording::committed);
        unit.onSync = [this](const SharedFiles::Lines &lines) {
            for (const SharedFiles::Line &line : lines)
                add(Op::Flush, {}, line.vaddr, 1);
            add(Op::Fence);
            dataflow.skipFence();
            syncs++;
        };
    }

    ~Recording()
    {
        unit.onSync = nullptr;
    }

    Counts
    finish()
    {
        owner = std::max(recorded, cpu.getCurrentInstCount(0));
        add(Op::Compute);
        writer.finish();
        return {{"instructions", recorded - first},
                {"loads", count(Op::Load)},
                {"stores", count(Op::Store)},
                {"stack_stores", stackStores},
                {"flushes", count(Op::Flush)},
                {"fences", count(Op::Fence)},
                {"syncs", syncs},
                {"mispredicts", count(Op::Mispredict)}};
    }

  private:
    using Op = secnvm::workloads::Op;
    using Record = secnvm::workloads::Record;
    using Timing = secnvm::workloads::Timing;
    using Inst = o3::DynInstPtr;

    // What a micro-op does not itself remember.
    struct Passage
    {
        Tick fetched = 0;
        Tick dispatched = 0;
        // The line that it waited for, if that was not in the L1.
        Addr missed = MaxAddr;
    };

    // The latest micro-op to commit.
    struct Previous
    {
        InstSeqNum number = 0;
        Passage passage;
        Tick issued = 0;
        Dataflow::Chain operands;
        bool control = false;
        bool taken = false;
        bool mispredicted = false;
    };

    template <typename Arg>
    void
    listen(const char *point, void (Recording::*handler)(const Arg &))
    {
        listeners.push_back(gem5::listen<Arg>(
            cpu.getProbeManager(), point, [this, handler](const Arg &arg) {
                try {
                    (this->*handler)(arg);
                } catch (const secnvm::RunError &error) {
                    fatal("%s", error.what());
                }
            }));
    }

    uint64_t &
    count(Op op)
    {
        return counts[static_cast<unsigned>(op)];
    }

    Passage &
    passageOf(const Inst &inst)
    {
        return passages[inst->seqNum % passages.size()];
    }

    uint64_t
    between(Tick from, Tick to) const
    {
        return to > from ? (to - from) / period : 0;
    }

    static uint8_t
    saturated(uint64_t cycles)
    {
        return std::min<uint64_t>(cycles, Timing::Max);
    }

    void
    lineArrived(const PacketPtr &pkt)
    {
        // A hit is slow if a wrong path has only just asked for the line.
        const Tick latency = curTick() - pkt->req->time();
        fetchHit = std::min(fetchHit, latency);
        if (pkt->req->getAccessDepth() > 0 || latency > 2 * fetchHit)
            missedLine = secnvm::lineOf(pkt->req->getVaddr());
    }

    void
    fetched(const Inst &inst)
    {
        passageOf(inst) = {curTick(), 0, std::exchange(missedLine, MaxAddr)};
    }

    void
    dispatched(const Inst &inst)
    {
        passageOf(inst).dispatched = curTick();
    }

    // Squashed micro-ops leave the window after the one that they followed.
    void
    squashed(const Inst &inst)
    {
        if (previous.number != 0 && inst->isLoad() && inst->effAddrValid() &&
            inst->firstIssue != MaxTick) {
            prefetch(inst->effAddr,
                     between(previous.passage.dispatched, inst->firstIssue));
        }
    }

    void
    committed(const Inst &inst)
    {
        if (previous.number != 0)
            followFetch(inst);

        const bool ends = !inst->isMicroop() || inst->isLastMicroop();
        owner = cpu.getCurrentInstCount(0) + !ends;
        if (++microOps >= Timing::Max)
            add(Op::Compute);

        // A micro-op needs the place of an older one in the issue queue.
        uint64_t &issued = computed[committedOps++ % computed.size()];
        clock = std::max(clock, issued);
        const Dataflow::Chain operands =
            dataflow.operands(*inst, clock, passageOf(inst).dispatched);
        issued = operands.computed;

        const bool loaded = inst->isMemRef() && access(inst, operands);
        if (inst->isWriteBarrier())
            add(Op::Fence);
        dataflow.produce(*inst, operands, loaded);
        previous = {inst->seqNum,
                    passageOf(inst),
                    inst->firstIssue,
                    operands,
                    inst->isControl(),
                    inst->readPredTaken(),
                    inst->isControl() && inst->mispredicted()};
    }

    // Moves the front end's clock from the previous micro-op to this one.
    void
    followFetch(const Inst &inst)
    {
        const Passage &passage = passageOf(inst);
        const Addr pc = inst->pcState().instAddr();
        const size_t size =
            (inst->macroop ? inst->macroop : inst->staticInst)->size();
        const Addr from = secnvm::lineOf(pc);
        const Addr to = secnvm::lineOf(pc + size - 1);
        const bool sameInstruction = std::exchange(lastPc, pc) == pc;
        const unsigned newLines =
            sameInstruction ? 0 : (from != line) + (to != from);
        line = to;
        const bool missed = passage.missed == from || passage.missed == to;
        const uint64_t measured =
            between(previous.passage.fetched, passage.fetched);
        const uint64_t perLine =
            fetchHit == MaxTick ? 1 : fetchHit / period + 1;
        const uint64_t lineCycles =
            (newLines - (newLines && missed)) * perLine;

        const uint64_t lost = inst->seqNum - previous.number - 1;
        if (previous.mispredicted || (lost != 0 && !previous.control)) {
            redirect(passage, lost, missed ? 0 : perLine);
        } else if (lost != 0) {
            // The decoder found a jump that the predictor did not know.
            clock += std::min<uint64_t>(measured, o3.fetchToDecodeDelay +
                                                      o3.decodeToFetchDelay +
                                                      1 + perLine);
        } else if (newLines != 0 || previous.taken || group == o3.fetchWidth) {
            clock += std::min(measured, std::max<uint64_t>(lineCycles, 1));
        } else {
            group++;
            return;
        }
        group = 1;
        if (missed)
            add(Op::Fetch, {}, passage.missed, 1);
    }

    // The pipeline was emptied after the previous micro-op, of `lost` others.
    void
    redirect(const Passage &next, uint64_t lost, uint64_t line_cycles)
    {
        Tick found = previous.issued;
        Dataflow::Chain cause = previous.operands;
        if (!previous.mispredicted)
            cause = dataflow.latestStore(found);
        add(Op::Mispredict, cause);

        const uint64_t signalling = o3.issueToExecuteDelay +
                                    o3.iewToCommitDelay +
                                    o3.commitToFetchDelay + 1;
        const uint64_t refilling = o3.fetchToDecodeDelay +
                                   o3.decodeToRenameDelay +
                                   o3.renameToIEWDelay;
        const uint64_t squashing =
            std::min<uint64_t>(lost, o3.numROBEntries) / squashWidth(o3);
        const uint64_t penalty =
            std::min(between(found, next.dispatched),
                     signalling + refilling +
                         (line_cycles ? std::max(line_cycles, squashing) : 0));
        // Replay waits for the cause itself.
        written = clock = std::max(clock, cause.computed);
        clock += penalty;
    }

    // Returns true if it has recorded a load.
    bool
    access(const Inst &inst, const Dataflow::Chain &operands)
    {
        if (!inst->effAddrValid() || !inst->readPredicate())
            return false;
        if (inst->isDataPrefetch()) {
            prefetch(inst->effAddr, 0);
            return false;
        }
        if (inst->isLoad()) {
            isRecent(inst->effAddr);
            add(Op::Load, operands, inst->effAddr, inst->effSize);
            return true;
        }
        auto &entry = *inst->sqIt;
        if (entry.size() == 0)
            return false;
        const Request &request = *entry.request()->mainReq();
        if (request.isUncacheable())
            return false;
        if (unit.coreView().inSharedFile(request))
            checkPage(request);
        const uint8_t stack =
            unit.coreView().onStack(request) ? Record::Stack : 0;
        if (request.isCacheClean()) {
            add(Op::Flush, {}, inst->effAddr, 1,
                stack | (request.isCacheInvalidate() ? Record::Evicts : 0));
        } else {
            stackStores += stack != 0;
            const bool streams = CoreView::isNonTemporal(inst->macroop.get());
            add(Op::Store, {}, inst->effAddr, entry.size(),
                stack | (streams ? Record::NonTemporal : 0),
                storeValues ? reinterpret_cast<uint8_t *>(entry.data())
                            : nullptr);
        }
        return false;
    }

    void
    checkPage(const Request &request)
    {
        const Addr page = secnvm::pageNumber(request.getVaddr());
        const Addr frame = secnvm::pageNumber(request.getPaddr());
        warn_if_once(frames.emplace(page, frame).first->second != frame ||
                         pages.emplace(frame, page).first->second != page,
                     "secnvm: the program writes a page of a file at two "
                     "addresses, or two pages at one, which this recording "
                     "cannot show; record it under Valgrind");
    }

    // Notes a load, and tells whether one just before it had the same line.
    bool
    isRecent(Addr addr)
    {
        const Addr number = addr / secnvm::LineBytes;
        return std::exchange(recentLines[number % recentLines.size()],
                             number) == number;
    }

    void
    prefetch(Addr addr, uint64_t after)
    {
        if (isRecent(addr))
            return;
        Dataflow::Chain start;
        start.computed = clock + after;
        add(Op::Prefetch, start, addr, 1);
    }

    void
    add(Op op, const Dataflow::Chain &operands = {}, Addr addr = 0,
        uint16_t size = 0, uint8_t flags = 0, const uint8_t *value = nullptr)
    {
        for (; clock - written > Timing::Max; written += Timing::Max)
            writer.add({}, Timing{0, Timing::Max, 0, 0});

        Record record;
        record.op = op;
        record.addr = addr;
        record.size = size;
        record.flags = flags;
        record.instructions = std::max(owner, recorded) - recorded;
        recorded += record.instructions;
        const uint64_t back = dataflow.loads() + 1 - operands.load;
        if (operands.load != 0 && back <= std::numeric_limits<uint8_t>::max())
            record.dependence = back;

        Timing timing;
        timing.microOps = std::exchange(microOps, 0);
        timing.gap = clock - std::exchange(written, clock);
        timing.wait = saturated(std::max(operands.computed, clock) - clock);
        if (record.dependence != 0)
            timing.afterLoad = saturated(operands.cyclesAfterLoad);
        writer.add(record, timing, value);
        count(op)++;
    }

    PersistUnit &unit;
    o3::CPU &cpu;
    const BaseO3CPUParams &o3;
    const Tick period;
    const bool storeValues;
    std::ofstream file;
    secnvm::workloads::TraceWriter writer;
    std::vector<Listener> listeners;

    // By sequence number, which squashed micro-ops use up too.
    std::vector<Passage> passages = std::vector<Passage>(1 << 16);
    Tick fetchHit = MaxTick;
    Addr missedLine = MaxAddr;
    Previous previous;
    Addr lastPc = 0;
    Addr line = 0;
    // The micro-ops fetched in the front end's current cycle.
    unsigned group = 0;
    // The front end's clock, and how much of it is in the trace.
    uint64_t clock = 0;
    uint64_t written = 0;

    Dataflow dataflow;
    // When each of the latest micro-ops could issue, on that clock.
    std::vector<uint64_t> computed;
    uint64_t committedOps = 0;
    // Small enough that every L1 still holds them.
    std::array<Addr, 64> recentLines{};

    // The number of the instruction that makes the next record, of the one
    // that made the last, and of the one before the trace.
    uint64_t owner = 0;
    uint64_t recorded;
    const uint64_t first;
    unsigned microOps = 0;
    std::array<uint64_t, secnvm::workloads::NumOps> counts{};
    // Of shared files: what each page and each physical page first had.
    std::map<Addr, Addr> frames;
    std::map<Addr, Addr> pages;
    uint64_t stackStores = 0;
    uint64_t syncs = 0;
};

TraceRecorder::TraceRecorder(const Params &p) : SimObject(p) {}

TraceRecorder::~TraceRecorder() = default;

void
TraceRecorder::start()
{
    auto *cpu = dynamic_cast<o3::CPU *>(&params().unit->runningCpu());
    fatal_if(!cpu, "%s can record only an O3 CPU that is switched in", name());
    fatal_if(recording, "%s is recording already", name());
    recording = std::make_unique<Recording>(params(), *cpu);
}

TraceRecorder::Counts
TraceRecorder::finish()
{
    fatal_if(!recording, "%s has not started", name());
    return std::exchange(recording, nullptr)->finish();
}

} // namespace gem5
