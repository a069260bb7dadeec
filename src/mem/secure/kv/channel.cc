#include "mem/secure/kv/channel.hh"

namespace secnvm::kv
{

void
Channel::propagate(Place record, Place parent)
{
    work.calls++;
    countHash(record.key, true);
    if (prover)
        prover->propagate(verifier, record, parent);
}

void
Channel::addDeferred(Place record)
{
    work.accesses++;
    countElements(record.key);
    if (prover)
        prover->addDeferred(verifier, record);
}

void
Channel::evictDeferred(Place record)
{
    countElements(record.key);
    if (prover)
        prover->evictDeferred(verifier, record);
}

void
Channel::lend(Place record, Place parent)
{
    work.toDeferred++;
    countElements(record.key);
    if (prover)
        prover->lend(verifier, record, parent);
}

void
Channel::carryOver(Place record)
{
    work.migrations++;
    countElements(record.key);
    if (prover)
        prover->carryOver(verifier, record);
}

void
Channel::giveBack(Place record, Place parent)
{
    work.toMerkle++;
    addDeferred(record);
    evictMerkle(record, parent, true);
}

Answer
Channel::validate(Place record, const Request &request)
{
    work.calls++;
    work.absenceProofs += !record.key.isData();
    if (request.written)
        countMac(PutMacBytes);
    countMac(request.written ? PutReceiptBytes : GetReceiptBytes);
    return prover ? prover->validate(verifier, record, request) : Answer();
}

void
Channel::restart()
{
    work.calls++;
    if (prover)
        prover->restart(verifier);
}

Receipt
Channel::closeEpoch(bool last)
{
    work.calls++;
    if (last)
        countMac(VerdictBytes);
    return prover ? prover->closeEpoch(verifier) : Receipt();
}

} // namespace secnvm::kv
