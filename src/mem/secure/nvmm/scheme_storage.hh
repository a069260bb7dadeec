// What a scheme may keep across a crash: a few persistent registers, and the
// blocks of `scheme_region`. Its recovery finds them in the CrashImage.

#ifndef SECNVM_NVMM_SCHEME_STORAGE_HH
#define SECNVM_NVMM_SCHEME_STORAGE_HH

#include <optional>

#include "mem/secure/base/ring.hh"
#include "mem/secure/nvmm/controller/device_port.hh"

namespace secnvm::nvmm
{

class SchemeStorage
{
  public:
    SchemeStorage(Context &context, DevicePort &device)
        : context(context), device(device)
    {}

    uint64_t
    blocks() const
    {
        return context.config.schemeRegion / LineBytes;
    }

    // Durable at once.
    void
    setRegister(unsigned index, uint64_t value)
    {
        require(index < SchemeRegisters, "a scheme has only 16 registers");
        context.observers.notify(&Observer::schemeRegisterSet, index, value);
    }

    // Adds a word to the running MAC in a register, as cipher.chain() does.
    void
    sign(unsigned index, uint64_t word)
    {
        require(index < SchemeRegisters, "a scheme has only 16 registers");
        context.observers.notify(&Observer::schemeRegisterSigned, index, word);
    }

    // Adds a block to the set whose digest is in a register, or takes it out
    // again. The register is the XOR of their cipher.digest().
    void
    toggle(unsigned index, uint64_t key, const LineData &block)
    {
        require(index < SchemeRegisters, "a scheme has only 16 registers");
        context.observers.notify(&Observer::schemeRegisterToggled, index, key,
                                 block);
    }

    // Durable at once, and so ahead of any write() or copy() that the device
    // has yet to take. See DevicePort::writeDurable() for its cost.
    void
    writeAtOnce(uint64_t index, const LineData &block, bool timed = true)
    {
        const Addr addr = addressOf(index);
        context.observers.notify(&Observer::schemeBlockWritten, addr, block);
        if (timed)
            device.writeDurable(addr, BlockKind::Scheme);
    }

    // By index: those that were ever written, on a machine that has crashed.
    const std::map<uint64_t, LineData> &
    blocksAtBoot() const
    {
        return context.bootBlocks;
    }

    // As recovery left it, on a machine that has crashed before; else 0.
    uint64_t
    registerAtBoot(unsigned index) const
    {
        return context.bootRegisters.at(index);
    }

    // Each of these becomes durable after those before it, and then runs
    // `done`. One that is not `timed` costs no device write.

    void
    write(uint64_t index, const LineData &block, const Callback &done = {},
          bool timed = true)
    {
        add({addressOf(index), {}, block, done, timed});
    }

    // Saves a block of NVM, as it is then. Reading it first is up to the
    // scheme.
    void
    copy(uint64_t index, Addr from, const Callback &done = {},
         bool timed = true)
    {
        require(from < context.layout.end() && from == lineOf(from),
                "storage.copy() needs the address of a block in NVM");
        add({addressOf(index), from, {}, done, timed});
    }

  private:
    struct Write
    {
        Addr addr = 0;
        std::optional<Addr> from;
        LineData block{};
        Callback done;
        bool timed = true;
    };

    Addr
    addressOf(uint64_t index) const
    {
        require(index < blocks(),
                "a block lies past the end of scheme_region");
        return context.layout.schemeBase() + index * LineBytes;
    }

    void
    add(const Write &write)
    {
        writes.push(write);
        if (write.timed)
            device.write(write.addr, BlockKind::Scheme, [this] { land(); });
        else if (writes.size() == 1)
            land();
    }

    // The oldest write, and the untimed ones behind it.
    void
    land()
    {
        do {
            const Write write = writes.pop();
            if (write.from)
                context.observers.notify(&Observer::schemeBlockCopied,
                                         write.addr, *write.from);
            else
                context.observers.notify(&Observer::schemeBlockWritten,
                                         write.addr, write.block);
            if (write.done)
                write.done();
        } while (!writes.empty() && !writes.front().timed);
    }

    Context &context;
    DevicePort &device;
    Ring<Write> writes;
};

} // namespace secnvm::nvmm

#endif // SECNVM_NVMM_SCHEME_STORAGE_HH
