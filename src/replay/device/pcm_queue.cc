#include "replay/device/pcm_queue.hh"

#include <algorithm>

#include "mem/secure/base/errors.hh"

namespace secnvm::replay
{

PcmQueue::PcmQueue(const PcmBanks &banks, bool write)
    : banks(&banks), write(write), lists(banks.count())
{
    require(banks.count() <= 1 << BankBits, "a channel has too many banks");
}

void
PcmQueue::push(const Request &request)
{
    if (spareSlots.empty()) {
        spareSlots.push_back(requests.size());
        requests.emplace_back();
    }
    const Age age = pushed++ << BankBits | request.place.bank;
    List &list = lists[request.place.bank];
    if (list.oldest == None) {
        busyBanks.push_back(request.place.bank);
        list.oldest = age;
    }
    if (list.hit == None && list.row == request.place.row) {
        list.hit = age;
        list.hitIndex = list.entries.size();
    }
    list.entries.push_back({request.place.row, age, spareSlots.back()});
    requests[spareSlots.back()] = request;
    spareSlots.pop_back();
}

// Each class of request is ranked by one number, since the host could not
// predict a branch on which bank is best.
PcmQueue::Request
PcmQueue::take(Picoseconds now, Picoseconds bus_at)
{
    constexpr Age Late = Age(1) << 63;
    // When its row can be opened, or 0 if that is in time; then its age.
    using Miss = unsigned __int128;
    Age hit = None;
    Miss miss = ~Miss(0);
    for (const unsigned bank : busyBanks) {
        List &list = lists[bank];
        const Age own_hit = list.oldestFor(banks->openRow(bank));
        const bool late = banks->columnAt(bank, write) > bus_at;
        hit = std::min(hit, own_hit | late * Late);

        const Picoseconds activate_at = banks->activateAt(bank, now);
        const uint64_t ready_at =
            activate_at.count() *
            (late | (activate_at + banks->activationTime() > bus_at));
        const uint64_t none = -uint64_t(own_hit == list.oldest);
        miss = std::min(miss, Miss(ready_at | none) << 64 | list.oldest);
    }

    const Picoseconds ready_at(miss >> 64);
    const bool hidden =
        ready_at.count() != None &&
        (ready_at <= now || ready_at + banks->activationTime() <= bus_at);
    return remove(hit < Late || (hit != None && !hidden) ? hit & ~Late
                                                         : Age(miss));
}

void
PcmQueue::List::search(uint64_t wanted, size_t from)
{
    row = wanted;
    hitIndex = wanted == PcmBanks::NoRow ? entries.size() : from;
    while (hitIndex < entries.size() && entries[hitIndex].row != row)
        hitIndex++;
    hit = hitIndex < entries.size() ? entries[hitIndex].age : None;
}

// It is its bank's oldest, or its hit.
PcmQueue::Request
PcmQueue::remove(Age age)
{
    const unsigned bank = age % (1 << BankBits);
    List &list = lists[bank];
    const size_t index = age == list.hit ? list.hitIndex : 0;
    spareSlots.push_back(list.entries[index].slot);
    list.entries.erase(list.entries.begin() +
                       static_cast<std::ptrdiff_t>(index));
    if (age == list.hit)
        list.search(list.row, index);
    else
        list.hitIndex--;
    list.oldest = list.entries.empty() ? None : list.entries[0].age;
    if (list.entries.empty()) {
        *std::find(busyBanks.begin(), busyBanks.end(), bank) =
            busyBanks.back();
        busyBanks.pop_back();
    }
    return requests[spareSlots.back()];
}

} // namespace secnvm::replay
