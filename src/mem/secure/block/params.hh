// The parameters of the block layer, with those of its schemes and policies.

#ifndef SECNVM_BLOCK_PARAMS_HH
#define SECNVM_BLOCK_PARAMS_HH

#include "mem/secure/base/params.hh"

namespace secnvm::block
{

ParamSpecs paramSpecs();

// Fills in the host's costs, and checks what no single value shows. Throws
// InputError.
void resolveParams(ParamSet &params);

} // namespace secnvm::block

#endif // SECNVM_BLOCK_PARAMS_HH
