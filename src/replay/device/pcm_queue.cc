#include "replay/device/pcm_queue.hh"

#include <algorithm>
#include <utility>

#include "mem/secure/base/errors.hh"

namespace secnvm::replay
{

PcmQueue::PcmQueue(const PcmBanks &banks, bool write, unsigned capacity)
    : banks(&banks), write(write), lists(banks.count()),
      groups((banks.count() - 1) / GroupBanks + 1),
      nodes(banks.count() + capacity), requests(nodes.size())
{
    require(banks.count() <= 1 << BankBits &&
                banks.rankCount() <= PcmBanks::MostRanks,
            "a channel has too many banks");
    for (Link bank = 0; bank < banks.count(); bank++)
        lists[bank].last = lists[bank].beforeHit = bank;
    for (Link link = banks.count(); link < nodes.size(); link++)
        nodes[link].next = std::exchange(spare, link);
}

PcmQueue::Request &
PcmQueue::push(Addr line, Picoseconds arrival)
{
    const PcmBanks::Place place = banks->locate(line);
    const Link link = std::exchange(spare, nodes[spare].next);
    nodes[link] = {place.row, pushed++ << BankBits | place.bank, End};
    nodes[std::exchange(lists[place.bank].last, link)].next = link;
    groups[place.bank / GroupBanks].busy |= bit(place.bank);
    review(place.bank);
    count++;

    Request &request = requests[link];
    request.line = line;
    request.place = place;
    request.arrival = arrival;
    return request;
}

template <typename Visit>
[[gnu::always_inline]] inline void
PcmQueue::forEach(uint64_t Group::*set, const Visit &visit)
{
    const List *first = lists.data();
    for (const Group &group : groups) {
        for (uint64_t rest = group.*set & group.busy; rest; rest &= rest - 1)
            visit(first[unsigned(__builtin_ctzll(rest))]);
        first += GroupBanks;
    }
}

inline void
PcmQueue::makeOffers(Group &group, unsigned first)
{
    uint64_t rest = std::exchange(group.stale, 0) & group.busy;
    uint64_t hits = group.hits & ~rest;
    uint64_t misses = group.misses & ~rest;
    for (; rest; rest &= rest - 1) {
        const unsigned bank = first + __builtin_ctzll(rest);
        const PcmBanks::Bank &state = banks->bank(bank);
        const bool open = state.row != PcmBanks::NoRow;
        const Link oldest = nodes[bank].next;
        const Link hit = open ? hitOf(bank, state.row) : End;

        List &list = lists[bank];
        list.oldest = nodes[oldest].age;
        list.hit = nodes[hit == End ? oldest : hit].age;
        list.activateAt = state.activateAt;
        list.columnAt = state.columnAt;
        list.kind = 2 * banks->rankOf(bank) + open;
        hits |= hit != End ? rest & -rest : 0;
        misses |= hit != oldest ? rest & -rest : 0;
    }
    group.hits = hits;
    group.misses = misses;
}

// Each class of request is ranked by one number, since the host could not
// predict a branch on which bank is best.
const PcmQueue::Request &
PcmQueue::take(Picoseconds now, Picoseconds bus_at)
{
    unsigned first = 0;
    for (Group &group : groups)
        makeOffers(group, std::exchange(first, first + GroupBanks));

    constexpr Age Late = Age(1) << 63;
    Age hit = None;
    forEach(&Group::hits, [&](const List &list) {
        const Picoseconds column_at =
            std::max(list.columnAt, banks->columnAt(list.kind / 2, write));
        hit = std::min(hit, list.hit | (column_at > bus_at) * Late);
    });

    if (hit >= Late) {
        const Miss miss = bestMiss(now, bus_at);
        const bool hidden = miss.age != None &&
                            (miss.readyAt <= now ||
                             miss.readyAt + banks->activationTime() <= bus_at);
        if (hit == None || hidden) {
            const unsigned bank = miss.age % (1 << BankBits);
            return remove(bank, bank);
        }
    }
    const unsigned bank = hit % (1 << BankBits);
    return remove(bank, lists[bank].beforeHit);
}

inline PcmQueue::Miss
PcmQueue::bestMiss(Picoseconds now, Picoseconds bus_at)
{
    // For each kind of bank: the earliest that any can open a row, and the
    // time from which that is too late for the bus. A bank's own columnAt does
    // not count, as it is never later than that of a row which it has yet to
    // open.
    std::array<uint64_t, 2 * PcmBanks::MostRanks> earliest;
    std::array<uint64_t, 2 * PcmBanks::MostRanks> late;
    const uint64_t room = bus_at.count() + 1;
    for (size_t rank = 0; rank < banks->rankCount(); rank++) {
        earliest[2 * rank] = banks->activateAt(rank, false, now).count();
        earliest[2 * rank + 1] = banks->activateAt(rank, true, now).count();
        late[2 * rank] = late[2 * rank + 1] =
            banks->columnAt(rank, write) > bus_at
                ? 0
                : room - std::min(room, banks->activationTime().count());
    }

    using Order = unsigned __int128;
    Order best = ~Order(0);
    forEach(&Group::misses, [&](const List &list) {
        const uint64_t at =
            std::max(list.activateAt.count(), earliest[list.kind]);
        const uint64_t ready_at = at & -uint64_t(at >= late[list.kind]);
        best = std::min(best, Order(ready_at) << 64 | list.oldest);
    });
    return {Picoseconds(best >> 64), Age(best)};
}

inline const PcmQueue::Request &
PcmQueue::remove(unsigned bank, Link before)
{
    List &list = lists[bank];
    const Link link = nodes[before].next;
    nodes[before].next = std::exchange(nodes[link].next, spare);
    spare = link;
    list.last = list.last == link ? before : list.last;
    list.beforeHit = list.beforeHit == link ? before : list.beforeHit;
    groups[bank / GroupBanks].busy ^= bit(bank) * (list.last == bank);
    count--;
    return requests[link];
}

} // namespace secnvm::replay
