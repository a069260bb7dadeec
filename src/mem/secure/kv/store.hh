// A verified key-value store: clients, a host and an enclave, wired together.
// Requests go to the workers in turn, and an epoch closes after each `batch`.

#ifndef SECNVM_KV_STORE_HH
#define SECNVM_KV_STORE_HH

#include <functional>

#include "mem/secure/kv/enclave.hh"
#include "mem/secure/kv/ledger.hh"

namespace secnvm::kv
{

// It stands between the host and the enclave, and passes on what it likes.
using Interposer = std::function<Reply(Log &enclave, const Call &call)>;

class Store : private Log
{
  public:
    // `params` has storeSpecs(). Throws InputError.
    Store(const std::string &scheme_name, const ParamSet &params);

    // Keys are below Key::DataKeys. These three throw Violation if the host is
    // caught. Only a functional store has values to return.
    Datum get(uint64_t key);
    void put(uint64_t key, uint64_t value);
    // Ends the open epoch early, and brings the statistics up to date.
    void verify();

    const Stats &
    stats() const
    {
        return statistics;
    }

    // With functional=true, these let an experiment make the host cheat...
    Prover &
    host()
    {
        return *prover;
    }
    Interposer interposer;

    // ...and see what the verifiers have really computed.
    const VerifierCrypto &
    crypto() const
    {
        return enclave->crypto();
    }

  private:
    Datum serve(Request request);
    Reply submit(const Call &call) override;

    const Layout layout;
    const uint64_t batch;
    Stats statistics;
    Ledger ledger;
    TreeShape shape;
    std::unique_ptr<Enclave> enclave;
    std::unique_ptr<Clients> clients;
    std::unique_ptr<Prover> prover;
    std::unique_ptr<Scheme> scheme;
    unsigned turn = 0;
    uint64_t served = 0;
    uint64_t written = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_STORE_HH
