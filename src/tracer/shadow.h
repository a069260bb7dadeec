// SPDX-License-Identifier: GPL-2.0-or-later
//
// Adds the code that follows load dependences. Each temporary and each eight
// bytes of registers have a shadow: the number of the latest load that the
// value was computed from. Memory has none, so a reload starts a new chain.

#ifndef SECNVM_TRACER_SHADOW_H
#define SECNVM_TRACER_SHADOW_H

#include "ir.h"

typedef struct
{
    // An atom, or null for a value that comes from no load.
    IRExpr *number;
    // The load's place in this block, from 1; 0 if only the run will tell.
    UInt place;
} Shadow;

typedef struct
{
    IRSB *out;
    // By temporary of the original block.
    Shadow *temps;
    // From a register to its shadow, in the guest state.
    Int offset;
    UInt loads;
} Shadows;

Shadows makeShadows(const IRSB *in, IRSB *out, const VexGuestLayout *layout);

// An atom that holds the shadow of the atom `value`.
IRExpr *shadowOf(const Shadows *shadows, const IRExpr *value);

// `temp` holds the result of the load that was just recorded.
void shadowLoad(Shadows *shadows, IRTemp temp);

// Follows a statement's effect on temporaries and registers, loads aside.
void shadowStatement(Shadows *shadows, const IRStmt *stmt);

#endif // SECNVM_TRACER_SHADOW_H
