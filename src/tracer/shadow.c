// SPDX-License-Identifier: GPL-2.0-or-later

#include "shadow.h"

#include "pub_tool_guest.h"
#include "pub_tool_libcbase.h"
#include "tool.h"

static const Shadow None = {NULL, 0};

Shadows
makeShadows(const IRSB *in, IRSB *out, const VexGuestLayout *layout)
{
    // VEX frees this when the translation is done.
    SizeT bytes = (in->tyenv->types_used + 1) * sizeof(Shadow);
    Shadow *temps = VG_(memset)(LibVEX_Alloc(bytes), 0, bytes);
    return (Shadows){out, temps, layout->total_sizeB, 0};
}

static Shadow
ofAtom(const Shadows *shadows, const IRExpr *value)
{
    return value->tag == Iex_RdTmp ? shadows->temps[value->Iex.RdTmp.tmp]
                                   : None;
}

static IRExpr *
asAtom(Shadow shadow)
{
    return shadow.number ? shadow.number : constant(0);
}

IRExpr *
shadowOf(const Shadows *shadows, const IRExpr *value)
{
    return asAtom(ofAtom(shadows, value));
}

// The later of `a` and the shadow of `value`.
static Shadow
later(const Shadows *shadows, Shadow a, const IRExpr *value)
{
    Shadow b = ofAtom(shadows, value);
    if (!a.number || !b.number)
        return a.number ? a : b;
    if (a.place > 0 && b.place > 0)
        return a.place > b.place ? a : b;
    IRExpr *less = binary(shadows->out, Iop_CmpLT64U, a.number, b.number);
    return (Shadow){atom(shadows->out, IRExpr_ITE(less, b.number, a.number)),
                    0};
}

static Shadow
ofRegister(const Shadows *shadows, Int offset)
{
    return (Shadow){getRegister(shadows->out, shadows->offset + (offset & ~7)),
                    0};
}

static Shadow
ofExpression(const Shadows *s, const IRExpr *e)
{
    Shadow shadow = None;
    switch (e->tag) {
    case Iex_Get:
        return ofRegister(s, e->Iex.Get.offset);
    case Iex_GetI:
        // The x87 stack has one shadow for all its registers.
        return ofRegister(s, e->Iex.GetI.descr->base);
    case Iex_RdTmp:
        return ofAtom(s, e);
    case Iex_Unop:
        return ofAtom(s, e->Iex.Unop.arg);
    case Iex_Binop:
        return later(s, ofAtom(s, e->Iex.Binop.arg1), e->Iex.Binop.arg2);
    case Iex_Triop:
        shadow = ofAtom(s, e->Iex.Triop.details->arg1);
        shadow = later(s, shadow, e->Iex.Triop.details->arg2);
        return later(s, shadow, e->Iex.Triop.details->arg3);
    case Iex_Qop:
        shadow = ofAtom(s, e->Iex.Qop.details->arg1);
        shadow = later(s, shadow, e->Iex.Qop.details->arg2);
        shadow = later(s, shadow, e->Iex.Qop.details->arg3);
        return later(s, shadow, e->Iex.Qop.details->arg4);
    case Iex_ITE:
        shadow = later(s, ofAtom(s, e->Iex.ITE.cond), e->Iex.ITE.iftrue);
        return later(s, shadow, e->Iex.ITE.iffalse);
    case Iex_CCall:
        // The mask marks the arguments of a flag helper that hold no data.
        for (UInt i = 0; e->Iex.CCall.args[i]; i++) {
            if (!(e->Iex.CCall.cee->mcx_mask >> i & 1))
                shadow = later(s, shadow, e->Iex.CCall.args[i]);
        }
        return shadow;
    default:
        return None;
    }
}

static void
putRegister(const Shadows *shadows, Int offset, Int bytes, const IRExpr *value)
{
    if (offset == offsetof(VexGuestArchState, guest_RIP))
        return;
    for (Int at = offset & ~7; at < offset + bytes; at += 8) {
        addStmtToIRSB(shadows->out, IRStmt_Put(shadows->offset + at,
                                               shadowOf(shadows, value)));
    }
}

void
shadowLoad(Shadows *shadows, IRTemp temp)
{
    if (temp != IRTemp_INVALID) {
        shadows->temps[temp] = (Shadow){
            readVariable(shadows->out, &recorder.loads), ++shadows->loads};
    }
}

void
shadowStatement(Shadows *shadows, const IRStmt *stmt)
{
    if (stmt->tag == Ist_WrTmp) {
        shadows->temps[stmt->Ist.WrTmp.tmp] =
            ofExpression(shadows, stmt->Ist.WrTmp.data);
    } else if (stmt->tag == Ist_Put) {
        const IRExpr *value = stmt->Ist.Put.data;
        Int bytes = sizeofIRType(typeOfIRExpr(shadows->out->tyenv, value));
        putRegister(shadows, stmt->Ist.Put.offset, bytes, value);
    } else if (stmt->tag == Ist_PutI) {
        const IRPutI *put = stmt->Ist.PutI.details;
        putRegister(shadows, put->descr->base, 1, put->data);
    }
}
