// gem5's emulation of Linux, which also learns from a program's system calls
// what no packet tells: the markers of secnvm.h, and where threads' stacks
// are. A system call is made only after every older store has completed, so a
// marker applies from an exact store, on any CPU model.
//
// It also mends what stops gem5 from draining and switching CPUs under a
// program with threads: a drained system has no thread asleep on a futex.

#ifndef SECNVM_GEM5_SECURE_EMU_LINUX_HH
#define SECNVM_GEM5_SECURE_EMU_LINUX_HH

#include <array>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "arch/x86/linux/se_workload.hh"
#include "cpu/base.hh"
#include "params/SecureEmuLinux.hh"

namespace gem5
{

class FDEntry;

class SecureEmuLinux : public X86ISA::EmuLinux
{
  public:
    PARAMS(SecureEmuLinux);
    explicit SecureEmuLinux(const Params &p);

    void syscall(ThreadContext *tc) override;
    void init() override;
    DrainState drain() override;
    void serialize(CheckpointOut &cp) const override;
    void unserialize(CheckpointIn &cp) override;

    // Whether a store of this thread need not persist: it is outside the
    // marked ranges or, if the program has marked none, on a stack.
    bool isVolatile(ThreadContext &thread, Addr vaddr) const;

    // For config scripts.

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

        bool persists(Addr addr) const;
        void mark(Addr start, uint64_t bytes, bool persistent);
    };

    void marker(ThreadContext &tc);
    void clone(ThreadContext &tc, bool has_arguments);
    Process &mainProcess() const;

    // By context. The threads of a process share one.
    std::vector<std::shared_ptr<AddressSpace>> spaces;

    std::array<std::shared_ptr<FDEntry>, 3> firstStreams;
    std::string firstFolder;
    std::set<std::string> opened;
    bool readInput = false;
    bool cloned = false;
};

} // namespace gem5

#endif // SECNVM_GEM5_SECURE_EMU_LINUX_HH
