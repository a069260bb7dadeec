// SPDX-License-Identifier: GPL-2.0-or-later
//
// The Valgrind tool that records a program's trace. It links with Valgrind, so
// this folder alone is under the GPL. secnvm/tracer.py builds and runs it.
//
// Valgrind runs one thread at a time, and its callbacks take no context, so
// the tool's state is global and needs no locks.

#ifndef SECNVM_TRACER_TOOL_H
#define SECNVM_TRACER_TOOL_H

#include "pub_tool_basics.h"
#include "pub_tool_tooliface.h"

#define SECNVM_CONSTANTS_ONLY
#include "secnvm.h"

// recorder.c: the trace's file.

typedef struct
{
    // Instructions are numbered from 1. Those after `skip`, up to and with
    // `last`, are recorded. While a region is awaited, that is none.
    ULong skip;
    ULong last;
    ULong executed;
    // Recorded loads. The shadow of a value is the number of the latest load
    // that it was computed from, or 0.
    ULong loads;
    // Recorded system calls that synced one mapping or more.
    ULong syncs;
    // Those that have been mapped.
    ULong files;
    // Whether code is translated to record, or only to count.
    Bool recording;
    Bool values;
    // Whether the program runs on after `last`.
    Bool finish;
    // Whether the trace is for several cores.
    Bool interleave;
} Recorder;

extern Recorder recorder;

// Valgrind's core has this, but its headers for tools leave it out.
extern Int VG_(fcntl)(Int fd, Int command, Addr arg);

Bool parseRecorderOption(const HChar *arg);
void openTrace(void);
Bool traceIsOpen(void);
void closeTrace(void);
// Each adds a line of JSON to the status file, for tracer.py.
void writeStatus(const HChar *line);
void reportCounts(Int write_error);
// Ends the trace, and unless `finish` the program, if `last` has run.
void checkLimit(void);
// Ends the trace if tracer.py has asked for that, by writing to the status
// file.
void checkStop(void);
void noteFork(ThreadId tid);
void leaveTraceToParent(ThreadId tid);
void prepareExec(void);
// Puts a marker into the trace, even ahead of the recorded instructions.
// Returns whether it did.
Bool recordMarker(UChar kind, Addr addr, ULong bytes);

// What a trace cannot show. tracer.py has a warning for each, in this order.
typedef enum
{
    UnseenSyncedWrite,
    UnseenKernelStore,
    UnseenPlace,
} Unseen;

void noteUnseen(Unseen what);

// Translated code calls these. `number` is the instruction's.
void switchMode(void);
void recordLoad(ULong number, Addr addr, ULong size, ULong shadow);
void recordStore(ULong number, Addr addr, ULong size, ULong shadow);
void recordNonTemporal(ULong number, Addr addr, ULong size, ULong shadow);
void recordFlush(ULong number, Addr addr, ULong variant);
void recordFence(ULong number);
void recordMispredict(ULong number, ULong shadow);

// region.c: which instructions are recorded.

// The values of `region.stage`, which tracer.py knows too.
enum
{
    RegionNone,
    RegionAwaited,
    RegionBegun,
    // It began in a program that had not announced one.
    RegionUnannounced,
};

// An exec carries it on as words.
typedef struct
{
    ULong stage;
    // The instructions recorded before gem5's statistics were last reset.
    ULong resetAfter;
    // Whether one of gem5's operations ended the trace.
    ULong endedByGem5;
    // The instructions before the region, and the options, which count from
    // it.
    ULong origin;
    ULong skip;
    ULong last;
} Region;

extern Region region;

// Sets the recorder's `skip` and `last`.
void chooseInstructions(void);
// The program has made one of the calls of secnvm.h.
void noteMarker(UWord kind, Addr addr, ULong bytes);
// Translated code calls this.
void runGem5Operation(ULong operation);

// predictor.c: translated code calls these too.

void predictBranch(ULong number, Addr pc, ULong taken, ULong shadow);
void predictIndirect(ULong number, Addr pc, Addr target, ULong shadow);
void predictReturn(ULong number, Addr target, ULong shadow);
void noteCall(Addr return_addr);
// Gives the thread a predictor of its own.
void usePredictor(ThreadId tid);

// mappings.c

void trackMappings(void);
// After a system call that has succeeded.
void followMappings(UInt number, const UWord *args, UWord result);

// threads.c

void trackThreads(void);
// Valgrind is about to run the thread's code.
void runThread(ThreadId tid);
void endThread(ThreadId tid);
// Forgets how far the threads ran in their long turns.
void levelClocks(void);
void beforeThreadSyscall(ThreadId tid, UInt number, const UWord *args);
void afterThreadSyscall(ThreadId tid, UInt number, const UWord *args,
                        SysRes result);
// Translated code calls this before a locked instruction. If it returns true,
// the turn is over.
ULong giveWay(void);

// stacks.c

void trackStacks(void);
void enterStack(ThreadId tid);
void removeStack(ThreadId tid);
Bool onStack(Addr addr);

// instrument.c

IRSB *instrument(VgCallbackClosure *closure, IRSB *in,
                 const VexGuestLayout *layout, const VexGuestExtents *extents,
                 const VexArchInfo *host, IRType guest_word, IRType host_word);

#endif // SECNVM_TRACER_TOOL_H
