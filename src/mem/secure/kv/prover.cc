#include "mem/secure/kv/prover.hh"

#include <algorithm>

namespace secnvm::kv
{
namespace
{

Call
callOn(Op op, unsigned verifier, Place record = {}, Place parent = {})
{
    Call call;
    call.op = op;
    call.verifier = verifier;
    call.slot = record.slot;
    call.key = record.key;
    call.parent = parent.slot;
    return call;
}

} // anonymous namespace

Prover::DataRecord
Prover::peek(Key key)
{
    const auto found = memory.data.find(key.code());
    if (found != memory.data.end())
        return found->second;
    const Datum datum = loaded.valueOf(key).datum;
    return {datum, datum};
}

Prover::DataRecord &
Prover::dataRecord(Key key)
{
    const auto found = memory.data.find(key.code());
    if (found != memory.data.end())
        return found->second;
    return memory.data.emplace(key.code(), peek(key)).first->second;
}

Value
Prover::merkleValue(Key key)
{
    const auto found = memory.tree.find(key.code());
    return found != memory.tree.end() ? found->second : loaded.valueOf(key);
}

Pointer &
Prover::pointer(Key parent, Key child)
{
    const auto [place, added] = memory.tree.try_emplace(parent.code());
    if (added)
        place->second = loaded.valueOf(parent);
    return place->second.pointers[parent.side(child)];
}

void
Prover::addMerkle(unsigned verifier, Place record, Place parent)
{
    Call call = callOn(Op::AddMerkle, verifier, record, parent);
    if (record.key.isData())
        call.value.datum = peek(record.key).inTree;
    else
        call.value = merkleValue(record.key);
    log.submit(call);
}

void
Prover::insert(unsigned verifier, Place record, Place parent)
{
    log.submit(callOn(Op::Insert, verifier, record, parent));
    Pointer &above = pointer(parent.key, record.key);
    if (!record.key.isData()) {
        Value &value = memory.tree[record.key.code()];
        const Key below = above.target(parent.key);
        Pointer &moved = value.pointers[record.key.side(below)] = above;
        moved.aim(record.key, below);
    }
    above = Pointer();
    above.aim(parent.key, record.key);
}

void
Prover::evictMerkle(unsigned verifier, Place record, Place parent)
{
    const Reply reply =
        log.submit(callOn(Op::EvictMerkle, verifier, record, parent));
    if (reply.hash) {
        Pointer &above = pointer(parent.key, record.key);
        above.hash = *reply.hash;
        above.deferred = false;
    }
    const auto data = memory.data.find(record.key.code());
    if (data != memory.data.end())
        data->second.inTree = data->second.current;
}

void
Prover::propagate(unsigned verifier, Place record, Place parent)
{
    const Reply reply = log.submit(callOn(Op::Propagate, verifier, record));
    if (reply.hash)
        pointer(parent.key, record.key).hash = *reply.hash;
}

void
Prover::addDeferred(unsigned verifier, Place record)
{
    Call call = callOn(Op::AddDeferred, verifier, record);
    call.stamp = restingStamp(record.key, epoch);
    if (record.key.isData()) {
        const DataRecord data = peek(record.key);
        call.value.datum = data.current;
        call.stamp = std::max(call.stamp, data.stamp);
    } else {
        call.value = merkleValue(record.key);
    }
    clocks[verifier] = std::max(clocks[verifier], call.stamp + 1);
    log.submit(call);
}

void
Prover::evictAt(unsigned verifier, Place record, Stamp stamp)
{
    Call call = callOn(Op::EvictDeferred, verifier, record);
    call.stamp = clocks[verifier] = stamp;
    log.submit(call);
}

void
Prover::evictDeferred(unsigned verifier, Place record)
{
    dataRecord(record.key).stamp = clocks[verifier];
    evictAt(verifier, record, clocks[verifier]);
}

void
Prover::lend(unsigned verifier, Place record, Place parent)
{
    pointer(parent.key, record.key).deferred = true;
    evictAt(verifier, record, restingStamp(record.key, epoch));
}

void
Prover::carryOver(unsigned verifier, Place record)
{
    evictAt(verifier, record, restingStamp(record.key, epoch + 1));
}

Datum
Prover::apply(const Request &request)
{
    const Key key = Key::data(request.key);
    if (!request.written)
        return peek(key).current;
    dataRecord(key).current = request.written;
    return {};
}

Answer
Prover::validate(unsigned verifier, Place record, const Request &request)
{
    const Op op = request.written       ? Op::Put
                  : record.key.isData() ? Op::Get
                                        : Op::GetAbsent;
    Call call = callOn(op, verifier, record);
    call.request = request;
    return {apply(request), log.submit(call).receipt};
}

void
Prover::restart(unsigned verifier)
{
    clocks[verifier] = stampAt(epoch);
    log.submit(callOn(Op::Restart, verifier));
}

Receipt
Prover::closeEpoch(unsigned verifier)
{
    clocks[verifier] = std::max(clocks[verifier], stampAt(epoch + 1));
    if (++closed == clocks.size()) {
        closed = 0;
        epoch++;
    }
    return log.submit(callOn(Op::CloseEpoch, verifier)).receipt;
}

} // namespace secnvm::kv
