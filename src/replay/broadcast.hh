// Hands every chunk of one producer to several consumers, on several threads.
// Each consumer sees all chunks in order, and on one thread at a time. Only a
// few chunks exist, so the producer waits for the slowest consumer.

#ifndef SECNVM_REPLAY_BROADCAST_HH
#define SECNVM_REPLAY_BROADCAST_HH

#include <array>
#include <cstddef>
#include <functional>

namespace secnvm::replay
{

constexpr size_t BroadcastSlots = 4;

// As below, with the number of a slot in place of its chunk.
void broadcastSlots(size_t consumers, unsigned threads,
                    const std::function<bool(size_t)> &produce,
                    const std::function<void(size_t, size_t)> &consume);

// `threads` is 0 for one a core. `produce` runs on the caller's thread, until
// it returns false. If anything throws, all stop, and this throws the first
// exception again.
template <typename Chunk>
void
broadcast(size_t consumers, unsigned threads,
          const std::function<bool(Chunk &)> &produce,
          const std::function<void(size_t, const Chunk &)> &consume)
{
    std::array<Chunk, BroadcastSlots> chunks;
    broadcastSlots(
        consumers, threads, [&](size_t slot) { return produce(chunks[slot]); },
        [&](size_t consumer, size_t slot) {
            consume(consumer, chunks[slot]);
        });
}

} // namespace secnvm::replay

#endif // SECNVM_REPLAY_BROADCAST_HH
