// A block device with integrity, on a clock of nanoseconds. Each request walks
// a fixed list of steps over three resources: threads, the tree lock and the
// device. A flush starts after every earlier request has completed, and no
// later one starts before it has.

#ifndef SECNVM_BLOCK_SECURE_DISK_HH
#define SECNVM_BLOCK_SECURE_DISK_HH

#include <string>

#include "mem/secure/base/pool.hh"
#include "mem/secure/block/block_store.hh"

namespace secnvm::block
{

class SecureDisk
{
  public:
    // `params` is resolved. Throws InputError for an unknown scheme.
    SecureDisk(const std::string &scheme, const ParamSet &params,
               const Frequencies &frequencies, EventQueue &events,
               Stats &stats);

    // `request` lives until `done`, which never runs inside this call. Throws
    // InputError for a request that ends past the capacity.
    void submit(Request &request, const Callback &done);

    const DiskStats &
    counted() const
    {
        return stats;
    }
    BlockStore &
    contents()
    {
        return store;
    }

  private:
    enum class Step : uint8_t;

    struct Job
    {
        Request *request = nullptr;
        Callback done;
        const Step *next = nullptr;
        BlockStore::Cursor cursor;
        Cycles submitted;
        Cycles waitingSince;
        // Blocks to read from the device first.
        uint64_t fetched = 0;
        bool locks = false;
        bool inFlight = false;
        bool joining = false;
    };

    const Step *stepsOf(const Request &request) const;
    void dispatch();
    void advance(Job &job);
    // Each returns true if the job can go on at once.
    bool take(Job &job, Step step);
    bool lockTree(Job &job);
    bool serve(Job &job);
    bool spend(Job &job, Nanoseconds time);

    void startIo(Job &job, Nanoseconds time);
    void finishIoAfter(Job &job, Nanoseconds time);
    void resumeWriters();
    void complete(Job &job);

    EventQueue &events;
    DiskStats stats;
    const Costs costs;
    const SchemeInfo &scheme;
    const uint64_t capacity;
    const bool overlap;
    Resource threads;
    Resource lock;
    Resource device;
    BlockStore store;

    Pool<Job> jobs;
    Ring<Job *> submitted;
    Ring<Job *> blocked;
    uint64_t running = 0;
    bool flushing = false;
};

} // namespace secnvm::block

#endif // SECNVM_BLOCK_SECURE_DISK_HH
