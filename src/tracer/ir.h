// SPDX-License-Identifier: GPL-2.0-or-later
//
// Shorthand for adding to a block of flat IR, in which every operand is an
// atom: a temporary or a constant.

#ifndef SECNVM_TRACER_IR_H
#define SECNVM_TRACER_IR_H

#include "pub_tool_basics.h"
#include "pub_tool_tooliface.h"

static inline IRExpr *
constant(ULong value)
{
    return IRExpr_Const(IRConst_U64(value));
}

static inline IRExpr *
atom(IRSB *out, IRExpr *value)
{
    IRTemp temp = newIRTemp(out->tyenv, typeOfIRExpr(out->tyenv, value));
    addStmtToIRSB(out, IRStmt_WrTmp(temp, value));
    return IRExpr_RdTmp(temp);
}

static inline IRExpr *
unary(IRSB *out, IROp op, IRExpr *a)
{
    return atom(out, IRExpr_Unop(op, a));
}

static inline IRExpr *
binary(IRSB *out, IROp op, IRExpr *a, IRExpr *b)
{
    return atom(out, IRExpr_Binop(op, a, b));
}

static inline IRExpr *
getRegister(IRSB *out, Int offset)
{
    return atom(out, IRExpr_Get(offset, Ity_I64));
}

static inline IRExpr *
readVariable(IRSB *out, const ULong *variable)
{
    return atom(out, IRExpr_Load(Iend_LE, Ity_I64, constant((Addr)variable)));
}

// `guard` may be null.
static inline void
addCall(IRSB *out, IRExpr *guard, const HChar *name, void *function,
        IRExpr **args)
{
    IRDirty *call = unsafeIRDirty_0_N(0, name, function, args);
    if (guard)
        call->guard = guard;
    addStmtToIRSB(out, IRStmt_Dirty(call));
}

#define CALL(out, guard, function, args)                                      \
    addCall(out, guard, #function, (void *)(function), args)

#endif // SECNVM_TRACER_IR_H
