#include "mem/secure/gem5/linux_call.hh"

#include "arch/generic/isa.hh"
#include "base/loader/object_file.hh"
#include "sim/process.hh"

namespace gem5
{
namespace
{

struct CallRegisters
{
    RegIndex number;
    RegIndex result;
    std::array<RegIndex, 6> args;
};

// rax, and rdi, rsi, rdx, r10, r8, r9.
constexpr CallRegisters X86Registers{0, 0, {7, 6, 2, 10, 8, 9}};
// a7, and a0 to a5.
constexpr CallRegisters RiscvRegisters{17, 10, {10, 11, 12, 13, 14, 15}};

struct CallNumbers
{
    LinuxCall::Kind kind;
    uint64_t x86;
    uint64_t riscv;
};

constexpr CallNumbers Numbers[] = {
    {LinuxCall::Read, 0, 63},        {LinuxCall::ReadAt, 17, 67},
    {LinuxCall::ReadVector, 19, 65}, {LinuxCall::Write, 1, 64},
    {LinuxCall::Write, 20, 66}, // writev
    {LinuxCall::Truncate, 77, 46},   {LinuxCall::Allocate, 285, 47},
    {LinuxCall::WriteAt, 18, 68},    {LinuxCall::Open, 2, 1024},
    {LinuxCall::Open, 257, 56}, // openat
    {LinuxCall::Clone, 56, 220},     {LinuxCall::Clone3, 435, 435},
    {LinuxCall::Execve, 59, 221},    {LinuxCall::Exit, 60, 93},
    {LinuxCall::ExitGroup, 231, 94}, {LinuxCall::Prctl, 157, 167},
    {LinuxCall::Futex, 202, 98},     {LinuxCall::Mmap, 9, 222},
    {LinuxCall::Munmap, 11, 215},    {LinuxCall::Mremap, 25, 216},
    {LinuxCall::Msync, 26, 227},     {LinuxCall::SyncFile, 74, 82}, // fsync
    {LinuxCall::SyncFile, 75, 83},  // fdatasync
    {LinuxCall::SyncAll, 162, 81},  // sync
    {LinuxCall::SyncAll, 306, 267}, // syncfs
    {LinuxCall::Flock, 73, 32},      {LinuxCall::Fchdir, 81, 50},
};

} // anonymous namespace

LinuxCall::LinuxCall(ThreadContext &thread) : thread(thread)
{
    const loader::Arch arch = thread.getProcessPtr()->objFile->getArch();
    const bool x86 = arch == loader::X86_64;
    if (!x86 && arch != loader::Riscv64)
        return;
    const CallRegisters &registers = x86 ? X86Registers : RiscvRegisters;
    const RegVal number = thread.getReg(integer(registers.number));
    for (const CallNumbers &each : Numbers) {
        if (number == (x86 ? each.x86 : each.riscv))
            kind = each.kind;
    }
    for (size_t index = 0; index < args.size(); index++)
        args[index] = thread.getReg(integer(registers.args[index]));
    resultIndex = registers.result;
}

RegId
LinuxCall::integer(RegIndex index) const
{
    return (*thread.getIsaPtr()->regClasses().at(IntRegClass))[index];
}

int64_t
LinuxCall::result() const
{
    return int64_t(thread.getReg(integer(resultIndex)));
}

void
LinuxCall::answer(int64_t value) const
{
    thread.setReg(integer(resultIndex), RegVal(value));
}

} // namespace gem5
