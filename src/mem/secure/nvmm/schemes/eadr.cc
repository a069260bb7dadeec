// Secure eADR. A battery keeps the caches alive at a crash, while their dirty
// lines are encrypted, hashed and written out. So every store is durable once
// it has completed, flushes are ignored, and until the crash the memory runs
// as a plain write-back one.

#include "mem/secure/nvmm/crash/crash_image.hh"
#include "mem/secure/nvmm/schemes/pipeline.hh"

namespace secnvm::nvmm
{
namespace
{

class SecureEadr : public OrderedUpdates
{
  public:
    explicit SecureEadr(const SchemeParts &parts) : OrderedUpdates(parts)
    {
        const Config &config = context.config;
        cacheBytes =
            config.metadataCache > 0
                ? config.metadataCache
                : config.counterCache + config.macCache + config.bmtCache;
        // The processor's caches are an engine's parameters.
        if (parts.params.has("llc")) {
            cacheBytes += parts.params.count("llc") +
                          context.cores * (parts.params.count("l1") +
                                           parts.params.count("l2"));
        }
    }

    bool
    warm(WarmPersist &) override
    {
        return true;
    }

    SchemeHardware
    hardware() const override
    {
        SchemeHardware cost = OrderedUpdates::hardware();
        cost.persistentBytes = cacheBytes;
        return cost;
    }

    static void
    recover(CrashImage &image)
    {
        image.persistedLevels = image.layout.tree.levels() - 1;
    }

  private:
    uint64_t cacheBytes;
};

const SchemeRegistration<SecureEadr> eadrScheme(
    "eadr",
    "Secure eADR: a battery drains the caches at a crash; flushes are ignored",
    {Persistency::None, /*secure=*/true, /*battery=*/true},
    {OrderedUpdates::paramSpec()}, {{"tree_levels", "auto"}});

} // anonymous namespace
} // namespace secnvm::nvmm
