// A thread's system call, as x86-64 and 64-bit RISC-V pass it. Registers are
// named by number, so this compiles against a gem5 of any ISAs.

#ifndef SECNVM_GEM5_LINUX_CALL_HH
#define SECNVM_GEM5_LINUX_CALL_HH

#include <array>
#include <cstdint>

#include "cpu/thread_context.hh"

namespace gem5
{

class LinuxCall
{
  public:
    // Those that SecureEmuLinux must know of.
    enum Kind : uint8_t
    {
        Other,
        Read,
        ReadAt,
        ReadVector,
        Write,
        WriteAt,
        Truncate,
        Allocate,
        Open,
        Clone,
        Clone3,
        Execve,
        Exit,
        ExitGroup,
        Prctl,
        Futex,
        Mmap,
        Munmap,
        Mremap,
        Msync,
        SyncFile,
        SyncAll,
        Flock,
        Fchdir,
    };

    // To be made before the call runs, which overwrites its registers.
    explicit LinuxCall(ThreadContext &thread);

    // Minus the number of an error, if it has failed.
    int64_t result() const;
    void answer(int64_t value) const;

    ThreadContext &thread;
    Kind kind = Other;
    std::array<uint64_t, 6> args{};

  private:
    RegId integer(RegIndex index) const;

    RegIndex resultIndex = 0;
};

} // namespace gem5

#endif // SECNVM_GEM5_LINUX_CALL_HH
