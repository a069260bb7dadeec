// The reads or the writes that wait for a PCM channel, and the first-ready,
// first-come-first-served choice among them. Each bank has its own list,
// oldest first, so a choice looks at the busy banks and not at every request.

#ifndef SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH
#define SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH

#include <cstdint>
#include <vector>

#include "mem/secure/base/callback.hh"
#include "replay/device/pcm_banks.hh"

namespace secnvm::replay
{

class PcmQueue
{
  public:
    struct Request
    {
        Addr line = 0;
        PcmBanks::Place place;
        Picoseconds arrival;
        Callback done;
    };

    PcmQueue(const PcmBanks &banks, bool write);

    unsigned
    size() const
    {
        return requests.size() - spareSlots.size();
    }

    void push(const Request &request);

    // Removes the best request for a bus that is free at `bus_at`. In order:
    // a row hit that is ready by then, a miss whose row can be opened in the
    // meantime, any row hit, and the miss whose bank is free first.
    Request take(Picoseconds now, Picoseconds bus_at);

    bool
    wantsBank(unsigned bank) const
    {
        return lists[bank].oldest != None;
    }

    bool
    wantsRow(PcmBanks::Place place) const
    {
        return lists[place.bank].oldestFor(place.row) != None;
    }

  private:
    // A request's number, above that of its bank. The least is the oldest.
    using Age = uint64_t;
    static constexpr Age None = ~Age(0);
    static constexpr unsigned BankBits = 8;

    struct Entry
    {
        uint64_t row = 0;
        Age age = 0;
        // In `requests`.
        unsigned slot = 0;
    };

    struct List
    {
        Age
        oldestFor(uint64_t wanted)
        {
            if (wanted != row)
                search(wanted, 0);
            return hit;
        }
        void search(uint64_t wanted, size_t from);

        Age oldest = None;
        // The latest search: its row, and the oldest entry that wants it.
        uint64_t row = PcmBanks::NoRow;
        Age hit = None;
        size_t hitIndex = 0;
        std::vector<Entry> entries;
    };

    Request remove(Age age);

    const PcmBanks *banks;
    bool write;
    mutable std::vector<List> lists;
    std::vector<Request> requests;
    std::vector<unsigned> spareSlots;
    std::vector<unsigned> busyBanks;
    uint64_t pushed = 0;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH
