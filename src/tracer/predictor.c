// SPDX-License-Identifier: GPL-2.0-or-later
//
// A tournament predictor, a return stack and a table of indirect targets, with
// the sizes that gem5's O3 core has by default. Direct targets are always
// known, and tables are updated at once: there is no wrong path here.

#include "tool.h"

enum
{
    LocalEntries = 2048,
    GlobalEntries = 8192,
    ReturnEntries = 16,
    IndirectEntries = 512,
};

static UShort localHistory[LocalEntries];
static UInt globalHistory;
// Two-bit counters. A high `choice` prefers the global prediction.
static UChar local[LocalEntries];
static UChar global[GlobalEntries];
static UChar choice[GlobalEntries];

static Addr returns[ReturnEntries];
static UInt returnTop;

static Addr targets[IndirectEntries];
static UInt path;

static void
train(UChar *counter, Bool up)
{
    *counter += (up & (*counter < 3)) - (!up & (*counter > 0));
}

void
predictBranch(ULong number, Addr pc, ULong taken, ULong shadow)
{
    UShort *history = &localHistory[pc % LocalEntries];
    UChar *by_local = &local[*history % LocalEntries];
    UChar *by_global = &global[globalHistory % GlobalEntries];
    UChar *chooser = &choice[globalHistory % GlobalEntries];
    Bool local_right = *by_local >> 1 == taken;
    Bool global_right = *by_global >> 1 == taken;
    if (!(*chooser >> 1 ? global_right : local_right))
        recordMispredict(number, shadow);

    if (local_right != global_right)
        train(chooser, global_right);
    train(by_local, taken);
    train(by_global, taken);
    *history = *history << 1 | taken;
    globalHistory = globalHistory << 1 | taken;
}

void
predictIndirect(ULong number, Addr pc, Addr target, ULong shadow)
{
    Addr *entry = &targets[(pc ^ globalHistory ^ path) % IndirectEntries];
    if (*entry != target)
        recordMispredict(number, shadow);
    *entry = target;
    // The index has room for three targets.
    path = path << 3 ^ target ^ target >> 4;
}

void
predictReturn(ULong number, Addr target, ULong shadow)
{
    if (returns[returnTop-- % ReturnEntries] != target)
        recordMispredict(number, shadow);
}

void
noteCall(Addr return_addr)
{
    returns[++returnTop % ReturnEntries] = return_addr;
}
