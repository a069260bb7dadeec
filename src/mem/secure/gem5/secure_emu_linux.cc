#include "mem/secure/gem5/secure_emu_linux.hh"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <iterator>
#include <sstream>

#include "arch/x86/se_workload.hh"
#include "base/intmath.hh"
#include "base/trace.hh"
#include "cpu/base.hh"
#include "debug/SecureEmuLinux.hh"
#include "mem/se_translating_port_proxy.hh"
#include "mem/secure/base/types.hh"
#include "sim/core.hh"
#include "sim/fd_array.hh"
#include "sim/fd_entry.hh"
#include "sim/mem_state.hh"
#include "sim/process.hh"
#include "sim/sim_exit.hh"
#include "sim/system.hh"

// It lies beside src, which is the only include path that EXTRAS gives us.
#define SECNVM_CONSTANTS_ONLY
#include "../include/secnvm.h"

namespace gem5
{
namespace
{

// Linux's numbers, on both ISAs and whatever the host is.
constexpr uint64_t SharesMemory = 0x100;
constexpr uint64_t MapShared = 0x1, MapFixed = 0x10, MapAnonymous = 0x20;
constexpr uint64_t SyncWaits = 0x4;
constexpr unsigned PageShift = 12;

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

SharedFiles::Span
pagesFrom(Addr start, uint64_t bytes)
{
    return {start,
            start + std::min(roundUp(bytes, secnvm::PageBytes), ~start)};
}

// The host's descriptor behind the program's, or -1.
int
hostFile(const LinuxCall &call, uint64_t fd)
{
    FDArray &fds = *call.thread.getProcessPtr()->fds;
    if (uint32_t(fd) >= uint32_t(fds.getSize()))
        return -1;
    const auto *entry = dynamic_cast<HBFDEntry *>(fds[int(fd)].get());
    return entry ? entry->getSimFD() : -1;
}

int64_t
changeFolder(Process &process, int fd)
{
    if (fchdir(fd) != 0)
        return -errno;
    std::error_code error;
    const std::filesystem::path folder = std::filesystem::current_path(error);
    if (!error)
        process.hostCwd = process.tgtCwd = folder / "";
    return -error.value();
}

} // anonymous namespace

SecureEmuLinux::SecureEmuLinux(const Params &p)
    : SEWorkload(p, PageShift), emulator(*p.emulator)
{}

void
SecureEmuLinux::setSystem(System *sys)
{
    SEWorkload::setSystem(sys);
    emulator.setSystem(sys);
    gdb = emulator.*&SecureEmuLinux::gdb;
}

// KVM's system calls come this way.
void
SecureEmuLinux::event(ThreadContext *tc)
{
    const Addr page = roundDown(tc->pcState().instAddr(), secnvm::PageBytes);
    if (getArch() != loader::X86_64 || page == X86ISA::syscallCodeVirtAddr)
        syscall(tc);
    else
        emulator.event(tc);
}

Process &
SecureEmuLinux::mainProcess() const
{
    return *system->threads[0]->getProcessPtr();
}

void
SecureEmuLinux::init()
{
    SEWorkload::init();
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
    registerExitCallback([this] { leaveFiles(); });
}

// As when Linux kills a program, what it wrote to a mapping stays.
void
SecureEmuLinux::leaveFiles()
{
    for (ThreadContext *thread : system->threads) {
        if (thread->status() != ThreadContext::Halted &&
            thread->status() != ThreadContext::Halting)
            filesOf(*thread).writeBack(*thread, SharedFiles::Everything);
    }
}

void
SecureEmuLinux::syscall(ThreadContext *tc)
{
    const LinuxCall call(*tc);
    if (intercept(call) || fileCall(call))
        return;
    Process &process = *tc->getProcessPtr();
    emulator.syscall(tc);

    auto &space = spaces[tc->contextId()];
    if (call.kind == LinuxCall::Exit) {
        space->stacks.erase(tc->contextId());
    } else if (call.kind == LinuxCall::Execve &&
               tc->getProcessPtr() != &process) {
        space = std::make_shared<AddressSpace>();
        cloned = true;
    } else if (call.kind == LinuxCall::Open &&
               hostFile(call, call.result()) >= 0) {
        space->files.opened(*tc, hostFile(call, call.result()));
        const auto entry = (*process.fds)[int(call.result())];
        if (auto file = std::dynamic_pointer_cast<FileFDEntry>(entry))
            opened.insert(file->getFileName());
    }
}

bool
SecureEmuLinux::intercept(const LinuxCall &call)
{
    const uint64_t first = call.args[0];
    switch (call.kind) {
    case LinuxCall::Prctl:
        if (first == SECNVM_PRCTL)
            marker(call);
        return first == SECNVM_PRCTL;
    case LinuxCall::Clone:
    case LinuxCall::Clone3:
        clone(call);
        return true;
    case LinuxCall::Futex:
        if (!waitsOnFutex(call.args[1]) ||
            DrainManager::instance().state() != DrainState::Draining)
            return false;
        // A CPU that slept now would never drain. Linux too may wake a waiter
        // for no reason.
        call.answer(0);
        return true;
    case LinuxCall::Flock:
        // The lock's holder may be a thread that gem5 has stopped meanwhile.
        call.answer(flock(hostFile(call, first), int(call.args[1]) | LOCK_NB)
                        ? -errno
                        : 0);
        return true;
    case LinuxCall::Fchdir:
        call.answer(
            changeFolder(*call.thread.getProcessPtr(), hostFile(call, first)));
        return true;
    case LinuxCall::Read:
    case LinuxCall::ReadVector:
        readInput |= first == 0;
        return false;
    default:
        return false;
    }
}

bool
SecureEmuLinux::fileCall(const LinuxCall &call)
{
    using Span = SharedFiles::Span;
    ThreadContext &tc = call.thread;
    SharedFiles &files = filesOf(tc);
    const auto &args = call.args;
    const int fd = hostFile(call, args[0]);
    const bool aligned = args[0] % secnvm::PageBytes == 0;
    const auto position = [&] { return uint64_t(lseek(fd, 0, SEEK_CUR)); };
    switch (call.kind) {
    case LinuxCall::Mmap:
        mmap(call);
        return true;
    case LinuxCall::Munmap:
        if (aligned)
            files.unmap(tc, pagesFrom(args[0], args[1]));
        return false;
    case LinuxCall::Mremap:
        if (!aligned)
            return false;
        files.remap(tc, pagesFrom(args[0], args[1]), [&] {
            emulator.syscall(&tc);
            return call.result() < 0 ? std::optional<Span>()
                                     : pagesFrom(call.result(), args[2]);
        });
        return true;
    case LinuxCall::Msync:
        if (aligned && args[2] & SyncWaits)
            sync(call, pagesFrom(args[0], args[1]));
        call.answer(aligned ? 0 : -EINVAL);
        return true;
    case LinuxCall::SyncFile:
        if (fd >= 0)
            sync(call, SharedFiles::Everything, fd);
        call.answer(fd >= 0 ? 0 : -EBADF);
        return true;
    case LinuxCall::SyncAll:
        sync(call, SharedFiles::Everything);
        call.answer(0);
        return true;
    case LinuxCall::Read:
        if (!files.empty())
            files.writeBack(tc, fd, pagesFrom(position(), args[2]));
        return false;
    case LinuxCall::ReadAt:
        files.writeBack(tc, fd, pagesFrom(args[3], args[2]));
        return false;
    case LinuxCall::ReadVector:
        files.writeBack(tc, fd, SharedFiles::Everything);
        return false;
    case LinuxCall::Write:
    case LinuxCall::WriteAt: {
        if (files.empty())
            return false;
        emulator.syscall(&tc);
        const auto bytes = uint64_t(std::max<int64_t>(call.result(), 0));
        const uint64_t start =
            call.kind == LinuxCall::WriteAt ? args[3] : position() - bytes;
        files.reload(tc, fd, {start, start + bytes});
        return true;
    }
    case LinuxCall::Truncate:
    case LinuxCall::Allocate: {
        const uint64_t first = args[call.kind == LinuxCall::Truncate ? 1 : 2];
        const Span places{roundDown(first, secnvm::PageBytes), MaxAddr};
        files.writeBack(tc, fd, places);
        emulator.syscall(&tc);
        files.refresh(tc, fd, places);
        return true;
    }
    case LinuxCall::Execve:
    case LinuxCall::Exit:
    case LinuxCall::ExitGroup:
        files.writeBack(tc, SharedFiles::Everything);
        return false;
    default:
        return false;
    }
}

void
SecureEmuLinux::mmap(const LinuxCall &call)
{
    const auto [start, bytes, access, flags, file, offset] = call.args;
    ThreadContext &tc = call.thread;
    SharedFiles &files = filesOf(tc);
    const int fd = flags & MapAnonymous ? -1 : hostFile(call, file);
    if (fd >= 0)
        files.writeBack(tc, fd, pagesFrom(offset, bytes));
    // gem5 refuses MAP_SHARED_VALIDATE, and the program then tries without.
    const bool one_kind =
        bool(flags & MapShared) != bool(flags & MapShared << 1);
    if (flags & MapFixed && one_kind && start % secnvm::PageBytes == 0)
        files.unmap(tc, pagesFrom(start, bytes));
    emulator.syscall(&tc);
    if (fd < 0 || !(flags & MapShared) || call.result() < 0)
        return;
    const SharedFiles::Span pages = pagesFrom(call.result(), bytes);
    files.map(tc, pages, fd, offset);
    if (files.writable(pages) && !std::exchange(mappedFile, true))
        inform("secnvm writes shared mappings back, whatever gem5 says");
}

// The host need not make anything durable.
void
SecureEmuLinux::sync(const LinuxCall &call, SharedFiles::Span addresses,
                     std::optional<int> fd)
{
    SharedFiles &files = filesOf(call.thread);
    if (fd)
        files.writeBack(call.thread, *fd, SharedFiles::Everything);
    else
        files.writeBack(call.thread, addresses);
    const SharedFiles::Lines lines = files.takeSynced(addresses, fd);
    const auto handler = syncHandlers.find(call.thread.contextId());
    if (handler != syncHandlers.end() &&
        (!lines.empty() || files.writable(addresses, fd)))
        handler->second(lines);
}

void
SecureEmuLinux::listenForSyncs(
    ThreadContext &thread,
    std::function<void(const SharedFiles::Lines &)> handler)
{
    syncHandlers[thread.contextId()] = std::move(handler);
}

void
SecureEmuLinux::marker(const LinuxCall &call)
{
    const ThreadContext &tc = call.thread;
    const uint64_t kind = call.args[1];
    const Addr start = call.args[2];
    const uint64_t bytes = call.args[3];
    DPRINTF(SecureEmuLinux, "marker %d: %#x, %d bytes\n", kind, start, bytes);
    call.answer(0);

    if (kind == SECNVM_MARK_PERSISTENT || kind == SECNVM_MARK_VOLATILE) {
        spaces[tc.contextId()]->mark(start, bytes,
                                     kind == SECNVM_MARK_PERSISTENT);
    } else if (!params().exit_on_region) {
        warn_once("secnvm: the program's region is ignored, so all of it is "
                  "measured; set exit_on_region, and handle workbegin and "
                  "workend");
    } else if (kind == SECNVM_MARK_REGION_BEGIN) {
        exitSimLoop("workbegin");
    } else if (kind == SECNVM_MARK_REGION_END) {
        exitSimLoop("workend");
    }
}

void
SecureEmuLinux::clone(const LinuxCall &call)
{
    ThreadContext &tc = call.thread;
    CloneArguments asked{};
    if (call.kind == LinuxCall::Clone3) {
        SETranslatingPortProxy(&tc).readBlob(call.args[0], &asked,
                                             sizeof asked);
    } else {
        asked.flags = call.args[0];
        const Addr top = call.args[1];
        asked.stack = mappingStart(*tc.getProcessPtr()->memState, top - 1);
        asked.stackSize = asked.stack ? top - asked.stack : 0;
        warn_if_once(
            top && !asked.stack,
            "secnvm: a thread's stack has no mapping of its own, so it "
            "counts as persistent unless the program marks ranges");
    }

    ThreadContext *child = system->threads.findFree();
    warn_if_once(!child, "the program wants more threads than there are "
                         "cores, and each thread needs one of its own");
    emulator.syscall(&tc);
    if (!child || call.result() < 0)
        return;

    cloned = true;
    auto &space = spaces[child->contextId()] = spaces[tc.contextId()];
    if (!(asked.flags & SharesMemory)) {
        space = std::make_shared<AddressSpace>(*space);
        warn_if_once(space->files.writable(SharedFiles::Everything),
                     "secnvm: a child process gets a private copy of its "
                     "parent's shared file mappings");
        space->files = {};
    }
    space->stacks[child->contextId()] = {asked.stack,
                                         asked.stack + asked.stackSize};
}

bool
SecureEmuLinux::isVolatile(ThreadContext &thread, Addr vaddr) const
{
    const AddressSpace &space = *spaces[thread.contextId()];
    if (!space.edges.empty() || params().mappings_persist)
        return !isMarked(thread, vaddr);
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
SecureEmuLinux::isMarked(ThreadContext &thread, Addr vaddr) const
{
    const AddressSpace &space = *spaces[thread.contextId()];
    return (!space.edges.empty() && space.persists(vaddr)) ||
           (params().mappings_persist &&
            space.files.writable({vaddr, vaddr + 1}));
}

bool
SecureEmuLinux::persistsHeapBesideFile() const
{
    return mappedFile && !params().mappings_persist &&
           spaces[0]->edges.empty();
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

} // namespace gem5
