// Lets an x86 TimingSimpleCPU run clwb and its kin. gem5 24.0 translates them
// as reads and says so in its answer, at which the CPU, having asked for a
// write, aborts. This stands between the two, and answers as it was asked.

#ifndef SECNVM_GEM5_FLUSH_MMU_HH
#define SECNVM_GEM5_FLUSH_MMU_HH

#include <memory>

#include "arch/generic/mmu.hh"
#include "cpu/simple/timing.hh"
#include "cpu/simple_thread.hh"
#include "sim/system.hh"

namespace gem5
{

// x86's MMU is nothing but its two TLBs, which this one shares.
class FlushMmu : public BaseMMU
{
  public:
    // Null if the thread needs none, or has one.
    static std::unique_ptr<FlushMmu>
    install(ThreadContext &context)
    {
        auto *thread = dynamic_cast<SimpleThread *>(&context);
        if (!thread || !dynamic_cast<TimingSimpleCPU *>(thread->getCpuPtr()) ||
            thread->getSystemPtr()->workload->getArch() != loader::X86_64 ||
            dynamic_cast<FlushMmu *>(thread->mmu))
            return nullptr;
        auto mmu = std::make_unique<FlushMmu>(*thread->mmu);
        thread->mmu = mmu.get();
        return mmu;
    }

    explicit FlushMmu(BaseMMU &real)
        : BaseMMU(static_cast<const Params &>(real.params())), real(real)
    {}

    void
    translateTiming(const RequestPtr &req, ThreadContext *tc,
                    Translation *translation, Mode mode) override
    {
        // The CPU has one access at a time, and a flush is never split.
        if (req->isCacheClean()) {
            flush.asker = translation;
            flush.asked = mode;
            translation = &flush;
        }
        real.translateTiming(req, tc, translation, mode);
    }

    using BaseMMU::translateFunctional;

    TranslationGenPtr
    translateFunctional(Addr start, Addr size, ThreadContext *tc, Mode mode,
                        Request::Flags flags) override
    {
        return real.translateFunctional(start, size, tc, mode, flags);
    }

    void
    flushAll() override
    {
        real.flushAll();
    }

  private:
    struct Answer : Translation
    {
        void
        markDelayed() override
        {
            asker->markDelayed();
        }

        void
        finish(const Fault &fault, const RequestPtr &req, ThreadContext *tc,
               Mode) override
        {
            asker->finish(fault, req, tc, asked);
        }

        Translation *asker = nullptr;
        Mode asked = Write;
    };

    BaseMMU &real;
    Answer flush;
};

} // namespace gem5

#endif // SECNVM_GEM5_FLUSH_MMU_HH
