// The block layer's model on gem5's clock and in its statistics. A client
// calls model() only while it holds a ModelClock::Call on clock().

#ifndef SECNVM_GEM5_SECURE_DISK_OBJECT_HH
#define SECNVM_GEM5_SECURE_DISK_OBJECT_HH

#include <map>
#include <memory>
#include <string>

#include "mem/secure/block/secure_disk.hh"
#include "mem/secure/gem5/model_clock.hh"
#include "mem/secure/gem5/model_settings.hh"
#include "mem/secure/gem5/stat_mirror.hh"
#include "params/SecureDisk.hh"
#include "sim/clocked_object.hh"

namespace gem5
{

class SecureDisk : public ClockedObject
{
  public:
    PARAMS(SecureDisk);
    explicit SecureDisk(const Params &params);

    // Its own settings and a client's, resolved. Throws InputError.
    secnvm::ParamSet &configure(const ModelSettings &more);
    // Builds the model. A client that knows its workload calls this before
    // init(), which otherwise does.
    void open(const secnvm::block::Frequencies &frequencies);

    void init() override;
    void resetStats() override;
    void serialize(CheckpointOut &) const override;

    std::map<std::string, double> results();

    secnvm::block::SecureDisk &
    model()
    {
        return *disk;
    }
    ModelClock &
    clock()
    {
        return modelClock;
    }
    secnvm::Stats &
    modelStats()
    {
        return counted;
    }

  private:
    secnvm::ParamSet values;
    ModelClock modelClock;
    secnvm::Stats counted;
    StatMirror mirror;
    std::unique_ptr<secnvm::block::SecureDisk> disk;
};

} // namespace gem5

#endif // SECNVM_GEM5_SECURE_DISK_OBJECT_HH
