#include "mem/secure/kv/clients.hh"

#include <algorithm>

#include "mem/secure/kv/verifier.hh"

namespace secnvm::kv
{

void
Clients::sign(unsigned client, Request &request)
{
    request.nonce = uint64_t(client) << NonceCounterBits | ++counters[client];
    if (request.written)
        request.mac = macs.put(request);
}

void
Clients::accept(const Request &request, const Answer &answer)
{
    const auto &[epoch, mac] = answer.receipt;
    require(mac == macs.receipt(request, answer.read, epoch),
            "no verifier gave this answer");
    awaited = std::max(awaited, epoch);
}

void
Clients::accept(const Receipt &verdict)
{
    require(verdict.mac == macs.verdict(verdict.epoch),
            "no verifier gave this verdict");
    require(verdict.epoch >= awaited, "the verdict leaves answers unverified");
}

} // namespace secnvm::kv
