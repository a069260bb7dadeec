// The trusted end of the log: the verifiers, and the one place where they
// meet, to add up their sets when an epoch ends. After a violation it accepts
// nothing more.

#ifndef SECNVM_KV_ENCLAVE_HH
#define SECNVM_KV_ENCLAVE_HH

#include <deque>

#include "mem/secure/kv/verifier.hh"

namespace secnvm::kv
{

class Enclave : public Log
{
  public:
    // The first `clients` verifiers each serve one. Unless it `defers`, it has
    // no epochs, and every receipt is final.
    Enclave(uint64_t seed, unsigned clients, unsigned verifier_count,
            Slot slots, bool defers);

    // For the trusted load, before any call.
    Verifier &
    loader()
    {
        return verifiers.front();
    }

    Reply submit(const Call &call) override;

    const VerifierCrypto &
    crypto() const
    {
        return functions;
    }

  private:
    Reply dispatch(const Call &call);
    Reply closeEpoch(Verifier &verifier);

    VerifierCrypto functions;
    std::deque<Verifier> verifiers;
    const bool defers;
    bool failed = false;
    uint64_t epoch = 0;
    EpochSets total;
    size_t closed = 0;
};

} // namespace secnvm::kv

#endif // SECNVM_KV_ENCLAVE_HH
