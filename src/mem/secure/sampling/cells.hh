// The cells into which both engines cut a sampled run hold equal work: stores
// that must persist and traffic to memory count for more than instructions.

#ifndef SECNVM_SAMPLING_CELLS_HH
#define SECNVM_SAMPLING_CELLS_HH

#include <cstdint>

#include "mem/secure/base/params.hh"
#include "mem/secure/sampling/window_plan.hh"

namespace secnvm
{

// In instructions. A persist takes from one to a thousand times as long as an
// instruction, by the scheme, and all schemes share the windows.
constexpr uint64_t StoreWork = 8;
constexpr uint64_t TrafficWork = 32;

ParamSpecs samplingParamSpecs();

// `params` are the controller's, and the next three the engine's parameters.
WindowPlan planWindows(uint64_t samples, const ParamSet &params,
                       uint64_t sample_window, uint64_t sample_lead,
                       uint64_t store_buffer);

// Throws InputError for what needs every access in detail. `filtered` is for
// a trace that bypasses the caches.
void checkSampling(const ParamSet &params, bool filtered);

} // namespace secnvm

#endif // SECNVM_SAMPLING_CELLS_HH
