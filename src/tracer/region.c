// SPDX-License-Identifier: GPL-2.0-or-later
//
// Chooses the instructions to record, from the options and from the region
// that the program marks with secnvm.h or with gem5's operations.

#include "tool.h"

#include "decode.h"
#include "pub_tool_libcassert.h"

Region region = {.last = ~0ULL};

void
chooseInstructions(void)
{
    Bool waiting = region.stage == RegionAwaited;
    recorder.skip = waiting ? ~0ULL : region.origin + region.skip;
    recorder.last =
        waiting || region.last == ~0ULL ? ~0ULL : region.origin + region.last;
}

// The trace holds the region and no more, so it needs no marker of its ends.
void
noteMarker(UWord kind, Addr addr, ULong bytes)
{
    if (!traceIsOpen())
        return;
    if (kind == SECNVM_MARK_PERSISTENT || kind == SECNVM_MARK_VOLATILE) {
        recordMarker(kind, addr, bytes);
    } else if (kind == SECNVM_MARK_REGION_END) {
        if (region.stage != RegionAwaited)
            closeTrace();
    } else if (kind == SECNVM_MARK_REGION_BEGIN) {
        if (region.stage == RegionNone) {
            region.stage = RegionUnannounced;
            reportCounts(0);
            VG_(exit)(1);
        } else if (region.stage == RegionAwaited) {
            region.stage = RegionBegun;
            region.origin = recorder.executed;
            chooseInstructions();
        }
    }
}

static void
endByGem5(void)
{
    if (!traceIsOpen() || region.stage == RegionAwaited)
        return;
    region.endedByGem5 = True;
    closeTrace();
}

static void
noteAnotherRegion(void)
{
    static Bool told;
    if (!told)
        writeStatus("{\"another_region\":1}\n");
    told = True;
}

void
runGem5Operation(ULong operation)
{
    // The dump that ended the region reset the statistics, for the next dump.
    static Bool reopened;
    if (recorder.executed > recorder.last)
        checkLimit();
    Bool begun = region.stage == RegionBegun;
    switch (operation) {
    case Gem5WorkBegin:
    case Gem5ResetStats:
        if (!begun) {
            noteMarker(SECNVM_MARK_REGION_BEGIN, 0, 0);
        } else if (region.endedByGem5) {
            noteAnotherRegion();
        } else if (operation == Gem5ResetStats &&
                   recorder.executed > recorder.skip) {
            region.resetAfter = recorder.executed - recorder.skip;
        }
        break;
    case Gem5DumpResetStats:
        if (!begun) {
            noteMarker(SECNVM_MARK_REGION_BEGIN, 0, 0);
        } else if (reopened) {
            noteAnotherRegion();
        } else {
            reopened = traceIsOpen();
            endByGem5();
        }
        break;
    case Gem5DumpStats:
        if (reopened)
            noteAnotherRegion();
        endByGem5();
        break;
    case Gem5WorkEnd:
        endByGem5();
        break;
    case Gem5Exit:
        // Ahead of a region, it is where a script would switch CPUs.
        if (region.stage != RegionAwaited) {
            endByGem5();
            VG_(exit)(0);
        }
        break;
    case Gem5Fail:
        closeTrace();
        VG_(exit)(1);
    default:
        break;
    }
}
