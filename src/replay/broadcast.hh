// Hands every chunk of one producer to several consumers, on several threads.
// Each consumer sees all chunks in order, and on one thread at a time. Only a
// few chunks exist, so the producer waits for the slowest consumer.

#ifndef SECNVM_REPLAY_BROADCAST_HH
#define SECNVM_REPLAY_BROADCAST_HH

#include <cstddef>
#include <functional>

#include "replay/feeder.hh"

namespace secnvm::replay
{

// `produce` runs on the caller's thread, until it returns false. If anything
// throws, all stop, and this throws the first exception again.
void broadcast(size_t consumers, unsigned threads,
               const std::function<bool(Chunk &)> &produce,
               const std::function<void(size_t, const Chunk &)> &consume);

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_BROADCAST_HH
