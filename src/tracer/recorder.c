// SPDX-License-Identifier: GPL-2.0-or-later
//
// Turns the events of the chosen instructions into the trace. When the trace
// is over, a line of JSON goes to the status file, for tracer.py.

#include "tool.h"

#include "pub_tool_guest.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_machine.h"
#include "pub_tool_options.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vki.h"
#include "pub_tool_xarray.h"

#include "pub_tool_clientstate.h"

#include "workloads/trace/format.h"

// Valgrind's core has these, but its headers for tools leave them out.
extern Int VG_(safe_fd)(Int fd);
extern Bool VG_(clo_trace_children);

Recorder recorder;

static TraceEncoder encoder;

// With the region, the totals and the checksum, this is what outlives an exec.
static struct
{
    // The trace's is -1 once it is over.
    Long traceFd;
    Long statusFd;
    ULong started;
    ULong records[TraceMispredict + 1];
    ULong stackStores;
    ULong forks;
    ULong unseen;
} state = {.traceFd = -1, .statusFd = -1};

static const struct
{
    void *data;
    SizeT bytes;
} carried[] = {
    {&state, sizeof(state)},
    {&region, sizeof(region)},
    {&recorder.executed, sizeof(recorder.executed)},
    {&recorder.files, sizeof(recorder.files)},
    {&encoder.totals, sizeof(encoder.totals)},
    {&encoder.checksum, sizeof(encoder.checksum)},
};

#define CARRIED_PARTS (sizeof(carried) / sizeof(carried[0]))

// An option that Valgrind hands on to the program that this one execs.
static HChar resumeOption[1024];

static void
resume(const HChar *words)
{
    HChar *rest = (HChar *)words;
    for (UInt part = 0; part < CARRIED_PARTS; part++) {
        for (UInt i = 0; i < carried[part].bytes / 8; i++)
            ((ULong *)carried[part].data)[i] = VG_(strtoull16)(rest, &rest);
    }
}

Bool
parseRecorderOption(const HChar *arg)
{
    const HChar *words = NULL;
    if (VG_STR_CLO(arg, "--resume", words)) {
        resume(words);
        return True;
    }
    return VG_INT_CLO(arg, "--trace-fd", state.traceFd) ||
           VG_INT_CLO(arg, "--status-fd", state.statusFd) ||
           VG_INT_CLO(arg, "--skip", region.skip) ||
           VG_INT_CLO(arg, "--last", region.last) ||
           VG_INT_CLO(arg, "--region", region.stage) ||
           VG_BOOL_CLO(arg, "--values", recorder.values) ||
           VG_BOOL_CLO(arg, "--interleave", recorder.interleave) ||
           VG_BOOL_CLO(arg, "--finish", recorder.finish);
}

void
writeStatus(const HChar *line)
{
    VG_(write)(state.statusFd, line, VG_(strlen)(line));
}

void
reportCounts(Int write_error)
{
    HChar line[640];
    const HChar *format =
        "{\"write_error\":%d,\"executed\":%llu,\"instructions\":%llu,"
        "\"loads\":%llu,\"stores\":%llu,\"stack_stores\":%llu,"
        "\"flushes\":%llu,\"fences\":%llu,\"mispredicts\":%llu,"
        "\"syncs\":%llu,\"forks\":%llu,\"region\":%llu,\"unseen\":%llu,"
        "\"reset_after\":%llu,\"ended_by_gem5\":%llu}\n";
    VG_(sprintf)
    (line, format, write_error, recorder.executed - region.origin,
     (ULong)encoder.totals.instructions, state.records[TraceLoad],
     state.records[TraceStore], state.stackStores, state.records[TraceFlush],
     state.records[TraceFence], state.records[TraceMispredict], recorder.syncs,
     state.forks, region.stage, state.unseen, region.resetAfter,
     region.endedByGem5);
    writeStatus(line);
}

static void
writeAll(const void *data, Int bytes)
{
    for (Int done = 0; done < bytes;) {
        Int wrote = VG_(write)(state.traceFd, (const HChar *)data + done,
                               bytes - done);
        if (wrote >= 0) {
            done += wrote;
        } else if (wrote != -VKI_EINTR) {
            reportCounts(-wrote);
            VG_(exit)(1);
        }
    }
}

static void
writeRecords(void)
{
    if (encoder.used > 0)
        writeAll(&encoder.header, traceSealChunk(&encoder, TraceChunkRecords));
}

// Moves a descriptor to where the program can neither see nor close it.
static Int
hide(Int fd)
{
    fd = VG_(safe_fd)(fd);
    VG_(fcntl)(fd, VKI_F_SETFD, 0);
    return fd;
}

void
openTrace(void)
{
    if (state.traceFd < 0 || state.statusFd < 0) {
        VG_(fmsg)("this tool is run by `secnvm trace`\n");
        VG_(exit)(1);
    }
    chooseInstructions();
    state.traceFd = hide(state.traceFd);
    state.statusFd = hide(state.statusFd);
    HChar *option = resumeOption;
    VG_(addToXA)(VG_(args_for_valgrind), &option);
    if (!state.started) {
        uint8_t header[TraceHeaderBytes];
        traceFileHeader(header);
        writeAll(header, sizeof(header));
        state.started = True;
    }
}

Bool
traceIsOpen(void)
{
    return state.traceFd >= 0;
}

void
prepareExec(void)
{
    if (state.traceFd < 0)
        return;
    writeRecords();
    HChar *out = resumeOption + VG_(sprintf)(resumeOption, "--resume=");
    for (UInt part = 0; part < CARRIED_PARTS; part++) {
        for (UInt i = 0; i < carried[part].bytes / 8; i++)
            out +=
                VG_(sprintf)(out, " %llx", ((ULong *)carried[part].data)[i]);
    }
}

// From here on nothing is recorded, and an exec leaves Valgrind behind.
static void
detach(void)
{
    VG_(close)(state.traceFd);
    VG_(fcntl)(state.statusFd, VKI_F_SETFD, VKI_FD_CLOEXEC);
    state.traceFd = -1;
    recorder.skip = ~0ULL;
    recorder.last = 0;
    VG_(clo_trace_children) = False;
}

void
noteFork(ThreadId tid)
{
    state.forks++;
}

void
leaveTraceToParent(ThreadId tid)
{
    if (state.traceFd >= 0)
        detach();
    region.stage = RegionNone;
}

// Returns whether the event lies in the recorded instructions.
static inline __attribute__((always_inline)) Bool
record(ULong number, UInt op, Addr addr, UInt size, ULong shadow)
{
    // A fault may end the block before it stores its own count.
    if (op != TraceCompute)
        recorder.executed = number;
    if (number <= recorder.skip || number > recorder.last)
        return False;
    if (traceChunkFull(&encoder))
        writeRecords();
    ULong instructions = number - recorder.skip - encoder.totals.instructions;
    for (; instructions > UINT32_MAX; instructions -= UINT32_MAX) {
        traceAddRecord(&encoder, TraceCompute, 0, UINT32_MAX, 0, 0, 0);
        writeRecords();
    }
    // A load further back has left any core's window.
    ULong distance = shadow ? recorder.loads - shadow + 1 : 0;
    Bool stack = size > 0 && onStack(addr);
    traceAddRecord(&encoder, op, stack, instructions, addr, size,
                   distance <= UINT8_MAX ? distance : 0);
    state.records[op]++;
    state.stackStores += op == TraceStore && stack;
    return True;
}

void
closeTrace(void)
{
    if (state.traceFd < 0)
        return;
    Bool limited = recorder.executed >= recorder.last;
    ULong number = limited ? recorder.last : recorder.executed;
    if (number > recorder.skip + encoder.totals.instructions)
        record(number, TraceCompute, 0, 0, 0);
    writeRecords();
    writeAll(&encoder.header, traceSealEnd(&encoder));
    reportCounts(0);
    detach();
}

void
checkLimit(void)
{
    if (state.traceFd < 0 || recorder.executed < recorder.last)
        return;
    // The next instruction is about to run, and the count says so, to tell
    // this from a program whose own last instruction was the limit.
    recorder.executed++;
    closeTrace();
    if (!recorder.finish)
        VG_(exit)(0);
}

void
checkStop(void)
{
    struct vg_stat status;
    if (state.traceFd >= 0 && VG_(fstat)(state.statusFd, &status) == 0 &&
        status.size > 0)
        closeTrace();
}

void
noteUnseen(Unseen what)
{
    // A mapping outlasts the skip.
    if (recorder.executed > recorder.skip || what == UnseenPlace)
        state.unseen |= 1 << what;
}

Bool
recordMarker(UChar kind, Addr addr, ULong bytes)
{
    if (state.traceFd < 0 || recorder.executed > recorder.last ||
        (kind == TraceMarkSync && recorder.executed <= recorder.skip))
        return False;
    // Before the recorded instructions, it rides on a record that has none.
    if (!record(recorder.executed, TraceCompute, 0, 0, 0)) {
        if (traceChunkFull(&encoder))
            writeRecords();
        traceAddRecord(&encoder, TraceCompute, 0, 0, 0, 0, 0);
    }
    traceAddMarker(&encoder, kind, addr, bytes);
    return True;
}

void
switchMode(void)
{
    if (recorder.recording)
        checkLimit();
    recorder.recording = !recorder.recording;
    levelClocks();
    // Without every register write, VEX drops loads whose result is unused.
    VG_(clo_px_file_backed) = recorder.recording
                                  ? VexRegUpdAllregsAtEachInsn
                                  : VexRegUpdUnwindregsAtMemAccess;

    // The block now leaves by an exit that discards this range's translations.
    const ULong range[] = {0x1000, ~0ULL >> 1};
    // It is in guest_CMSTART and guest_CMLEN, which are adjacent.
    VG_(set_shadow_regs_area)
    (VG_(get_running_tid)(), 0, offsetof(VexGuestArchState, guest_CMSTART),
     sizeof(range), (const UChar *)range);
}

void
recordLoad(ULong number, Addr addr, ULong size, ULong shadow)
{
    recorder.loads += record(number, TraceLoad, addr, size, shadow);
}

void
recordStore(ULong number, Addr addr, ULong size, ULong shadow)
{
    if (record(number, TraceStore, addr, size, shadow) && recorder.values)
        traceAddField(&encoder, TraceFieldValue, (const void *)addr, size);
}

void
recordNonTemporal(ULong number, Addr addr, ULong size, ULong shadow)
{
    const UChar variant = TraceNonTemporal;
    ULong before = state.records[TraceStore];
    recordStore(number, addr, size, shadow);
    if (state.records[TraceStore] != before)
        traceAddField(&encoder, TraceFieldVariant, &variant, 1);
}

void
recordFlush(ULong number, Addr addr, ULong variant)
{
    if (record(number, TraceFlush, addr, 1, 0) && variant)
        traceAddField(&encoder, TraceFieldVariant, &variant, 1);
}

void
recordFence(ULong number)
{
    record(number, TraceFence, 0, 0, 0);
}

void
recordMispredict(ULong number, ULong shadow)
{
    record(number, TraceMispredict, 0, 0, shadow);
}
