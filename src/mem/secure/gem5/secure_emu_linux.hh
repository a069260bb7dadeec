// gem5's emulation of Linux, which also learns from a program's system calls
// what no packet tells: the markers of secnvm.h, and where threads' stacks
// are. A system call is made only after every older store has completed, so a
// marker applies from an exact store, on any CPU model.
//
// The ISA's own workload does the emulation. This adds the calls that PMDK
// needs, and shared file mappings.
//
// It also mends what stops gem5 from draining and switching CPUs under a
// program with threads: a drained system has no thread asleep on a futex.

#ifndef SECNVM_GEM5_SECURE_EMU_LINUX_HH
#define SECNVM_GEM5_SECURE_EMU_LINUX_HH

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cpu/base.hh"
#include "mem/secure/gem5/linux_call.hh"
#include "mem/secure/gem5/shared_files.hh"
#include "params/SecureEmuLinux.hh"
#include "sim/se_workload.hh"

namespace gem5
{

class FDEntry;

class SecureEmuLinux : public SEWorkload
{
  public:
    PARAMS(SecureEmuLinux);
    explicit SecureEmuLinux(const Params &p);

    void setSystem(System *sys) override;
    loader::Arch
    getArch() const override
    {
        return emulator.getArch();
    }
    ByteOrder
    byteOrder() const override
    {
        return emulator.byteOrder();
    }
    void syscall(ThreadContext *tc) override;
    void event(ThreadContext *tc) override;
    void init() override;
    DrainState drain() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;

    // Whether a store of this thread need not persist: it is outside the
    // marked ranges or, if the program has marked none, on a stack.
    bool isVolatile(ThreadContext &thread, Addr vaddr) const;
    // Whether the program has asked for it to persist.
    bool isMarked(ThreadContext &thread, Addr vaddr) const;

    SharedFiles &
    filesOf(ThreadContext &thread)
    {
        return spaces[thread.contextId()]->files;
    }
    // `handler` gets the lines that a sync of this thread must flush.
    void
    listenForSyncs(ThreadContext &thread,
                   std::function<void(const SharedFiles::Lines &)> handler);

    // For config scripts.

    // Whether the program has mapped a file, shared, and its heap persists
    // too.
    bool persistsHeapBesideFile() const;

    // Whether any thread has yet to exit.
    bool running() const;
    // Lets a drained CPU take over a thread that the program has made.
    void shareProcess(BaseCPU *from, BaseCPU *to);
    // Why gem5 could not restore a checkpoint taken now; empty if it could.
    std::string checkpointObstacle() const;
    // The files that the program has opened so far.
    std::vector<std::string> openedFiles() const;
    // The host's descriptor behind standard stream 0, 1 or 2.
    int hostDescriptor(unsigned stream) const;

  private:
    struct AddressSpace
    {
        // Each entry says whether memory persists from there to the next.
        // There are none until the program marks a range.
        std::map<Addr, bool> edges;
        // The stack of each further thread, as its bottom and top.
        std::map<ContextID, std::pair<Addr, Addr>> stacks;
        SharedFiles files;

        bool persists(Addr addr) const;
        void mark(Addr start, uint64_t bytes, bool persistent);
    };

    // These return true if they have made the call, in gem5's place.
    bool intercept(const LinuxCall &call);
    bool fileCall(const LinuxCall &call);

    void marker(const LinuxCall &call);
    void clone(const LinuxCall &call);
    void mmap(const LinuxCall &call);
    void sync(const LinuxCall &call, SharedFiles::Span addresses,
              std::optional<int> fd = std::nullopt);
    void leaveFiles();
    Process &mainProcess() const;

    SEWorkload &emulator;
    std::map<ContextID, std::function<void(const SharedFiles::Lines &)>>
        syncHandlers;

    // By context. The threads of a process share one.
    std::vector<std::shared_ptr<AddressSpace>> spaces;

    std::array<std::shared_ptr<FDEntry>, 3> firstStreams;
    std::string firstFolder;
    std::set<std::string> opened;
    bool readInput = false;
    bool cloned = false;
    bool mappedFile = false;
};

} // namespace gem5

#endif // SECNVM_GEM5_SECURE_EMU_LINUX_HH
