// The reads or the writes that wait for a PCM channel, and the first-ready,
// first-come-first-served choice among them. Each bank has its own list,
// oldest first, and offers at most two of them to a choice: its oldest row
// hit, and its oldest request if that is a miss.

#ifndef SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH
#define SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH

#include <array>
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

    PcmQueue(const PcmBanks &banks, bool write, unsigned capacity);

    unsigned
    size() const
    {
        return count;
    }

    // Needs room. The caller may fill in `done`.
    Request &push(Addr line, Picoseconds arrival);

    // Removes the best request for a bus that is free at `bus_at`. In order:
    // a row hit that is ready by then, a miss whose row can be opened in the
    // meantime, any row hit, and the miss whose bank is free first. It stays
    // where it is until the next push().
    const Request &take(Picoseconds now, Picoseconds bus_at);

    // To be called when a bank's state has changed.
    void
    review(unsigned bank)
    {
        groups[bank / GroupBanks].stale |= bit(bank);
    }
    void
    reviewAll()
    {
        for (Group &group : groups)
            group.stale = ~uint64_t(0);
    }

    bool
    wantsBank(unsigned bank) const
    {
        return lists[bank].last != bank;
    }

    bool
    wantsRow(PcmBanks::Place place)
    {
        return hitOf(place.bank, place.row) != End;
    }

  private:
    // A request's number, above that of its bank. The least is the oldest.
    using Age = uint64_t;
    static constexpr Age None = ~Age(0);
    static constexpr unsigned BankBits = 8;
    static constexpr unsigned GroupBanks = 64;

    // An index of `nodes`. That of a bank's number is the head of its list.
    using Link = uint32_t;
    static constexpr Link End = ~Link(0);

    struct Node
    {
        uint64_t row = 0;
        Age age = 0;
        Link next = End;
    };

    struct alignas(64) List
    {
        // The offers, as of the bank's last review.
        Age oldest = None;
        Age hit = None;
        Picoseconds activateAt;
        Picoseconds columnAt;
        // Twice its rank, plus 1 if it has a row open.
        unsigned kind = 0;

        Link last = 0;
        // The latest search: no node up to `beforeHit` wants `row`.
        uint64_t row = PcmBanks::NoRow;
        Link beforeHit = 0;
    };

    // Sets of banks.
    struct Group
    {
        uint64_t busy = 0;
        uint64_t stale = 0;
        uint64_t hits = 0;
        uint64_t misses = 0;
    };

    struct Miss
    {
        // When its row can be opened, or 0 if that is in time.
        Picoseconds readyAt;
        Age age;
    };

    static uint64_t
    bit(unsigned bank)
    {
        return uint64_t(1) << bank % GroupBanks;
    }

    // The bank's oldest request for the row.
    Link
    hitOf(unsigned bank, uint64_t row)
    {
        List &list = lists[bank];
        Link before = list.row == row ? list.beforeHit : bank;
        Link found = End;
        while ((found = nodes[before].next) != End && nodes[found].row != row)
            before = found;
        list.row = row;
        list.beforeHit = before;
        return found;
    }

    template <typename Visit>
    void forEach(uint64_t Group::*set, const Visit &visit);
    // For the stale banks of a group, whose first has that number.
    void makeOffers(Group &group, unsigned first);
    Miss bestMiss(Picoseconds now, Picoseconds bus_at);
    const Request &remove(unsigned bank, Link before);

    const PcmBanks *banks;
    bool write;
    std::vector<List> lists;
    std::vector<Group> groups;
    std::vector<Node> nodes;
    // Beside their nodes.
    std::vector<Request> requests;
    Link spare = End;
    unsigned count = 0;
    uint64_t pushed = 0;
};

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_DEVICE_PCM_QUEUE_HH
