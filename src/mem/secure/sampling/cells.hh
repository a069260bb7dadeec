// The cells into which both engines cut a sampled run hold equal work: stores
// that must persist and traffic to memory count for more than instructions.

#ifndef SECNVM_SAMPLING_CELLS_HH
#define SECNVM_SAMPLING_CELLS_HH

#include <cstdint>

#include "mem/secure/base/params.hh"

namespace secnvm
{

// In instructions. A persist takes from one to a thousand times as long as an
// instruction, by the scheme, and all schemes share the windows.
constexpr uint64_t StoreWork = 8;
constexpr uint64_t TrafficWork = 32;
// About that of 100M instructions. A shorter run needs no sampling.
constexpr uint64_t UsualWork = 150000000;

ParamSpecs samplingParamSpecs();

// Throws InputError for what needs every access in detail. `filtered` is for
// a trace that bypasses the caches.
void checkSampling(const ParamSet &params, bool filtered);

} // namespace secnvm

#endif // SECNVM_SAMPLING_CELLS_HH
