#include "mem/secure/gem5/secure_emu_linux.hh"

#include <fcntl.h>
#include <unistd.h>

#include <climits>
#include <iterator>
#include <sstream>

#include "arch/x86/regs/int.hh"
#include "base/intmath.hh"
#include "base/trace.hh"
#include "cpu/base.hh"
#include "debug/SecureEmuLinux.hh"
#include "mem/se_translating_port_proxy.hh"
#include "mem/secure/base/types.hh"
#include "sim/fd_array.hh"
#include "sim/fd_entry.hh"
#include "sim/mem_state.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

// It lies beside src, which is the only include path that EXTRAS gives us.
#define SECNVM_CONSTANTS_ONLY
#include "../include/secnvm.h"

namespace gem5
{
namespace
{

namespace reg = X86ISA::int_reg;

// These are x86-64 Linux's numbers, whatever the host is.
enum LinuxCall : uint16_t
{
    CallRead = 0,
    CallOpen = 2,
    CallReadv = 19,
    CallClone = 56,
    CallExecve = 59,
    CallExit = 60,
    CallPrctl = 157,
    CallFutex = 202,
    CallOpenat = 257,
    CallClone3 = 435,
};
constexpr uint64_t SharesMemory = 0x100;

struct CloneArguments
{
    uint64_t flags, pidfd, childTid, parentTid, exitSignal, stack, stackSize;
};

bool
waitsOnFutex(uint64_t operation)
{
    constexpr uint64_t Command = 0x7f, Wait = 0, WaitBitset = 9;
    return (operation & Command) == Wait ||
           (operation & Command) == WaitBitset;
}

// Where the anonymous mapping that holds `addr` starts, or 0.
Addr
mappingStart(MemState &memory, Addr addr)
{
    std::istringstream lines(memory.printVmaList());
    Addr start = 0, end = 0;
    char dash = 0;
    for (std::string rest;
         std::getline(lines >> std::hex >> start >> dash >> end, rest);) {
        if (start <= addr && addr < end && rest.find("[heap]") == rest.npos)
            return start;
    }
    return 0;
}

} // anonymous namespace

SecureEmuLinux::SecureEmuLinux(const Params &p) : EmuLinux(p) {}

Process &
SecureEmuLinux::mainProcess() const
{
    return *system->threads[0]->getProcessPtr();
}

void
SecureEmuLinux::init()
{
    EmuLinux::init();
    std::map<Process *, std::shared_ptr<AddressSpace>> found;
    for (ThreadContext *thread : system->threads) {
        auto &space = found[thread->getProcessPtr()];
        if (!space)
            space = std::make_shared<AddressSpace>();
        spaces.push_back(space);
    }
    if (spaces.empty())
        return;
    for (size_t stream = 0; stream < firstStreams.size(); stream++)
        firstStreams[stream] = (*mainProcess().fds)[int(stream)];
    firstFolder = mainProcess().tgtCwd;
}

void
SecureEmuLinux::syscall(ThreadContext *tc)
{
    Process &process = *tc->getProcessPtr();
    const bool wide = process.objFile->getArch() == loader::X86_64;
    const RegVal number = wide ? tc->getReg(reg::Rax) : ~RegVal(0);
    const RegVal first = tc->getReg(reg::Rdi);
    if (number == CallPrctl && first == SECNVM_PRCTL) {
        marker(*tc);
        return;
    }
    if (number == CallClone || number == CallClone3) {
        clone(*tc, number == CallClone3);
        return;
    }
    if (number == CallFutex && waitsOnFutex(tc->getReg(reg::Rsi)) &&
        DrainManager::instance().state() == DrainState::Draining) {
        // A CPU that slept now would never drain. Linux too may wake a waiter
        // for no reason.
        tc->setReg(reg::Rax, RegVal(0));
        return;
    }

    EmuLinux::syscall(tc);

    auto &space = spaces[tc->contextId()];
    readInput |= (number == CallRead || number == CallReadv) && first == 0;
    if (number == CallExit) {
        space->stacks.erase(tc->contextId());
    } else if (number == CallExecve && tc->getProcessPtr() != &process) {
        space = std::make_shared<AddressSpace>();
        cloned = true;
    } else if (number == CallOpen || number == CallOpenat) {
        const RegVal result = tc->getReg(reg::Rax);
        if (result < RegVal(process.fds->getSize())) {
            const auto entry = (*process.fds)[int(result)];
            if (auto file = std::dynamic_pointer_cast<FileFDEntry>(entry))
                opened.insert(file->getFileName());
        }
    }
}

void
SecureEmuLinux::marker(ThreadContext &tc)
{
    const RegVal kind = tc.getReg(reg::Rsi);
    const Addr start = tc.getReg(reg::Rdx);
    const uint64_t bytes = tc.getReg(reg::R10);
    DPRINTF(SecureEmuLinux, "marker %d: %#x, %d bytes\n", kind, start, bytes);
    tc.setReg(reg::Rax, RegVal(0));

    if (kind == SECNVM_MARK_PERSISTENT || kind == SECNVM_MARK_VOLATILE) {
        spaces[tc.contextId()]->mark(start, bytes,
                                     kind == SECNVM_MARK_PERSISTENT);
    } else if (params().exit_on_region && kind == SECNVM_MARK_REGION_BEGIN) {
        exitSimLoop("workbegin");
    } else if (params().exit_on_region && kind == SECNVM_MARK_REGION_END) {
        exitSimLoop("workend");
    }
}

void
SecureEmuLinux::clone(ThreadContext &tc, bool has_arguments)
{
    CloneArguments asked{};
    if (has_arguments) {
        SETranslatingPortProxy(&tc).readBlob(tc.getReg(reg::Rdi), &asked,
                                             sizeof asked);
    } else {
        asked.flags = tc.getReg(reg::Rdi);
        const Addr top = tc.getReg(reg::Rsi);
        asked.stack = mappingStart(*tc.getProcessPtr()->memState, top - 1);
        asked.stackSize = asked.stack ? top - asked.stack : 0;
        warn_if_once(top && !asked.stack,
                     "a thread's stack has no mapping of its own, so it "
                     "counts as persistent unless the program marks ranges");
    }

    ThreadContext *child = system->threads.findFree();
    warn_if_once(!child, "the program wants more threads than there are "
                         "cores, and each thread needs one of its own");
    EmuLinux::syscall(&tc);
    if (!child || int64_t(tc.getReg(reg::Rax)) < 0)
        return;

    cloned = true;
    auto &space = spaces[child->contextId()] = spaces[tc.contextId()];
    if (!(asked.flags & SharesMemory))
        space = std::make_shared<AddressSpace>(*space);
    space->stacks[child->contextId()] = {asked.stack,
                                         asked.stack + asked.stackSize};
}

bool
SecureEmuLinux::isVolatile(ThreadContext &thread, Addr vaddr) const
{
    const AddressSpace &space = *spaces[thread.contextId()];
    if (!space.edges.empty())
        return !space.persists(vaddr);
    for (const auto &[context, stack] : space.stacks) {
        if (stack.first <= vaddr && vaddr < stack.second)
            return true;
    }
    // The stack's low end is not aligned, but its whole page is stack.
    const MemState &memory = *thread.getProcessPtr()->memState;
    return vaddr < memory.getStackBase() &&
           vaddr >= roundDown(memory.getStackMin(), secnvm::PageBytes);
}

bool
SecureEmuLinux::AddressSpace::persists(Addr addr) const
{
    return std::prev(edges.upper_bound(addr))->second;
}

void
SecureEmuLinux::AddressSpace::mark(Addr start, uint64_t bytes, bool persistent)
{
    if (persistent)
        edges.emplace(0, false);
    if (edges.empty() || bytes == 0)
        return;
    const Addr end = start + bytes;
    const auto after =
        end > start ? edges.emplace(end, persists(end)).first : edges.end();
    edges.erase(edges.lower_bound(start), after);
    edges[start] = persistent;
}

// gem5 would keep a sleeper listed under the CPU that is switched out, or
// after its O3 CPU has woken it to drain.
DrainState
SecureEmuLinux::drain()
{
    FutexMap &futexes = system->futexMap;
    std::vector<FutexKey> keys;
    for (const auto &[key, waiters] : futexes)
        keys.push_back(key);
    for (const FutexKey &key : keys)
        futexes.wakeup(key.addr, key.tgid, INT_MAX);
    return DrainState::Drained;
}

bool
SecureEmuLinux::running() const
{
    return system->threads.numRunning() > 0;
}

void
SecureEmuLinux::shareProcess(BaseCPU *from, BaseCPU *to)
{
    to->getContext(0)->setProcessPtr(from->getContext(0)->getProcessPtr());
}

std::string
SecureEmuLinux::checkpointObstacle() const
{
    if (cloned)
        return "the program has started a thread or another program";
    Process &process = mainProcess();
    if (process.tgtCwd != firstFolder)
        return "the program has changed its folder";
    for (int fd = 0; fd < process.fds->getSize(); fd++) {
        const std::shared_ptr<FDEntry> entry = (*process.fds)[fd];
        if (size_t(fd) < firstStreams.size()) {
            if (entry != firstStreams[fd])
                return "the program has closed or replaced a standard stream";
            continue;
        }
        const auto file = std::dynamic_pointer_cast<FileFDEntry>(entry);
        if (entry && !file)
            return "the program has a pipe or a socket open";
        // gem5 would open it again with the same flags, and truncate it.
        if (file && (file->getFlags() & O_ACCMODE) != O_RDONLY)
            return file->getFileName() + " is open for writing";
    }
    if (readInput && lseek(hostDescriptor(0), 0, SEEK_CUR) < 0)
        return "the program has read from a pipe or a terminal";
    return "";
}

std::vector<std::string>
SecureEmuLinux::openedFiles() const
{
    return {opened.begin(), opened.end()};
}

int
SecureEmuLinux::hostDescriptor(unsigned stream) const
{
    return dynamic_cast<HBFDEntry &>(*firstStreams.at(stream)).getSimFD();
}

void
SecureEmuLinux::serialize(CheckpointOut &cp) const
{
    EmuLinux::serialize(cp);
    const std::string obstacle = checkpointObstacle();
    warn_if(!obstacle.empty(), "this checkpoint may not restore rightly: %s",
            obstacle);
    ScopedCheckpointSection section(cp, "markers");
    for (size_t context = 0; context < spaces.size(); context++) {
        std::vector<Addr> edges;
        for (const auto &[addr, persistent] : spaces[context]->edges)
            edges.insert(edges.end(), {addr, persistent});
        arrayParamOut(cp, csprintf("edges%d", context), edges);
    }
}

void
SecureEmuLinux::unserialize(CheckpointIn &cp)
{
    EmuLinux::unserialize(cp);
    ScopedCheckpointSection section(cp, "markers");
    for (size_t context = 0; context < spaces.size(); context++) {
        const std::string entry = csprintf("edges%d", context);
        std::vector<Addr> edges;
        if (cp.entryExists(Serializable::currentSection(), entry))
            arrayParamIn(cp, entry, edges);
        for (size_t i = 0; i + 1 < edges.size(); i += 2)
            spaces[context]->edges[edges[i]] = edges[i + 1];
    }
}

} // namespace gem5
