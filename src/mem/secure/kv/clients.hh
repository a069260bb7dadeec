// The trusted clients. They number and sign their requests, and believe an
// answer only with a verifier's receipt, and a verdict on the receipt's epoch.

#ifndef SECNVM_KV_CLIENTS_HH
#define SECNVM_KV_CLIENTS_HH

#include <vector>

#include "mem/secure/kv/digests.hh"

namespace secnvm::kv
{

// What the host tells a client.
struct Answer
{
    Datum read;
    Receipt receipt;
};

class Clients
{
  public:
    Clients(uint64_t seed, unsigned count) : macs(seed), counters(count) {}

    void sign(unsigned client, Request &request);

    // Both throw Violation. A verdict must settle every answer so far.
    void accept(const Request &request, const Answer &answer);
    void accept(const Receipt &verdict);

  private:
    Authenticator macs;
    std::vector<uint64_t> counters;
    uint64_t awaited = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_CLIENTS_HH
