#include "mem/secure/kv/enclave.hh"

namespace secnvm::kv
{

Enclave::Enclave(uint64_t seed, unsigned clients, unsigned verifier_count,
                 Slot slots, bool defers)
    : functions(seed), defers(defers)
{
    for (unsigned id = 0; id < verifier_count; id++) {
        verifiers.emplace_back(
            functions, slots, id < clients ? std::optional(id) : std::nullopt);
    }
}

Reply
Enclave::submit(const Call &call)
{
    require(!failed, "an earlier call was refused");
    // A refused call may be half done.
    failed = true;
    const Reply reply = dispatch(call);
    failed = false;
    return reply;
}

Reply
Enclave::dispatch(const Call &call)
{
    require(call.verifier < verifiers.size(), "there is no such verifier");
    require(defers ||
                (call.op != Op::AddDeferred && call.op != Op::EvictDeferred &&
                 call.op != Op::CloseEpoch),
            "verification may not be deferred");
    Verifier &verifier = verifiers[call.verifier];
    switch (call.op) {
    case Op::AddMerkle:
        verifier.addMerkle(call);
        break;
    case Op::Insert:
        verifier.insert(call);
        break;
    case Op::EvictMerkle:
        return verifier.evictMerkle(call);
    case Op::Propagate:
        return verifier.propagate(call);
    case Op::AddDeferred:
        verifier.addDeferred(call);
        break;
    case Op::EvictDeferred:
        verifier.evictDeferred(call);
        break;
    case Op::Get:
        return verifier.get(call);
    case Op::Put:
        return verifier.put(call);
    case Op::GetAbsent:
        return verifier.getAbsent(call);
    case Op::Restart:
        verifier.restart();
        break;
    case Op::CloseEpoch:
        return closeEpoch(verifier);
    }
    return {};
}

Reply
Enclave::closeEpoch(Verifier &verifier)
{
    require(verifier.oldestOpenEpoch() == epoch,
            "the verifier has closed this epoch already");
    const EpochSets sets = verifier.closeEpoch();
    total.read += sets.read;
    total.written += sets.written;
    if (++closed < verifiers.size())
        return {};
    require(total.read == total.written,
            "the epoch's read and write sets differ");
    const Receipt verdict{epoch, functions.macs.verdict(epoch)};
    total = {};
    closed = 0;
    epoch++;
    return {{}, verdict};
}

} // namespace secnvm::kv
