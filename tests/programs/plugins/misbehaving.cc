// A scheme that breaks the rule which `mistake` names, on its third persist.

#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

class Misbehaving : public PipelinedUpdates
{
  public:
    explicit Misbehaving(const SchemeParts &parts)
        : PipelinedUpdates(parts), mistake(parts.params.text("mistake"))
    {
        if (mistake == "statistic")
            context.stats.counter({"scheme", "persists", "count", ""});
    }

    void
    admitted(Persist &persist) override
    {
        if (persist.id != 3 || mistake != "deadlock")
            PipelinedUpdates::admitted(persist);
        if (persist.id != 3)
            return;
        if (mistake == "early_step")
            scheduler.updateNode(persist, HashUnit::PerLevel);
        if (mistake == "early_root")
            scheduler.commitRoot(persist);
        if (mistake == "node")
            scheduler.addNodeToTuple(persist);
        if (mistake == "finish") {
            scheduler.finish(persist);
            scheduler.finish(persist);
        }
        if (mistake == "early_finish")
            scheduler.finish(persist);
        if (mistake == "register")
            storage.setRegister(16, 0);
        if (mistake == "region")
            storage.write(storage.blocks(), {});
        if (mistake == "past")
            context.events.at(Cycles(0), [] {});
        if (mistake == "ring")
            Ring<int>().front();
        if (mistake == "epoch")
            ett[7].sealed = true;
        if (mistake == "timer")
            tick();
    }

    void
    tick()
    {
        context.events.after(Cycles(1000), [this] { tick(); });
    }

    static void
    recover(CrashImage &image)
    {
        if (image.params.is("mistake", "recovery"))
            image.registers.scheme.at(99) = 0;
    }

  private:
    const std::string mistake;
};

const SchemeRegistration<Misbehaving>
    misbehaving("misbehaving", "Breaks a rule", {Persistency::Strict},
                {ParamSpec::text("mistake", "", "The rule")});

} // anonymous namespace
} // namespace secnvm::nvmm
