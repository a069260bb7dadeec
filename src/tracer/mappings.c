// SPDX-License-Identifier: GPL-2.0-or-later
//
// Follows the program's shared mappings of files that it has opened for
// writing, and the system calls that make them durable. Each file gets a range
// of places of its own, by which the trace knows its pages.

#include "tool.h"

#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_oset.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
#include "pub_tool_wordfm.h"
#include "pub_tool_xarray.h"
#include "workloads/trace/format.h"

enum
{
    MsSync = 4,
    // O_SYNC has this bit too.
    ODsync = 010000,
    // /dev/zero, whose shared mapping is of no file.
    ZeroDevice = 0x105,
};

// The places of files lie above every address, and below replay's spare ones.
static const ULong FileBytes = 1ULL << 44;
static const ULong FirstPlace = 1ULL << 56;
static const ULong LastPlace = (1ULL << 63) - 1;

typedef struct
{
    Addr start;
    Addr end;
    // From an address to its place.
    ULong shift;
} Mapping;

static XArray *mappings;
// The first place of each file that has been mapped.
static WordFM *places;
// The files that the program has written to since it last gave them to fsync.
static OSet *written;
// A bit for each low descriptor whose next write would tell nothing new.
// Asking Linux about each write would double the time of a small one.
static ULong noted;

static Mapping *
mappingAt(Word index)
{
    return index < VG_(sizeXA)(mappings) ? VG_(indexXA)(mappings, index)
                                         : NULL;
}

static Bool
mark(UChar kind, Addr start, Addr end)
{
    return recordMarker(kind, start, end - start);
}

static void
cutAt(Addr addr)
{
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start < addr && addr < each->end) {
            Mapping rest = *each;
            each->end = rest.start = addr;
            VG_(insertIndexXA)(mappings, i + 1, &rest);
        }
    }
}

static void
unmap(Addr start, SizeT bytes)
{
    Addr end = start + VG_PGROUNDUP(bytes);
    cutAt(start);
    cutAt(end);
    for (Word i = VG_(sizeXA)(mappings); i-- > 0;) {
        Mapping *each = mappingAt(i);
        if (each->start < start || each->end > end)
            continue;
        mark(TraceMarkUnmapped, each->start, each->end);
        VG_(removeIndexXA)(mappings, i);
    }
}

static void
map(Addr start, SizeT bytes, ULong place)
{
    Mapping mapping = {start, start + VG_PGROUNDUP(bytes), place - start};
    VG_(addToXA)(mappings, &mapping);
    recordMarker(TraceMarkPlace, place, 0);
    mark(TraceMarkMapped, mapping.start, mapping.end);
}

static UWord
keyOf(const struct vg_stat *file)
{
    return file->ino ^ (file->dev << 40);
}

// It is 0 if the file has never been mapped.
static UWord
placeOf(const struct vg_stat *file)
{
    UWord place = 0;
    VG_(lookupFM)(places, NULL, &place, keyOf(file));
    return place;
}

static void
afterMmap(Addr start, SizeT bytes, UWord flags, Int fd, Addr offset)
{
    struct vg_stat file;
    unmap(start, bytes);
    // MAP_SHARED_VALIDATE has the bit of MAP_SHARED.
    if (!(flags & VKI_MAP_SHARED) || (flags & VKI_MAP_ANONYMOUS) ||
        (VG_(fcntl)(fd, VKI_F_GETFL, 0) & VKI_O_ACCMODE) != VKI_O_RDWR ||
        VG_(fstat)(fd, &file) != 0 || file.rdev == ZeroDevice)
        return;
    UWord place = placeOf(&file);
    if (!place) {
        place = FirstPlace + recorder.files++ * FileBytes;
        VG_(addToFM)(places, keyOf(&file), place);
    }
    if (place > LastPlace || offset + bytes > FileBytes)
        noteUnseen(UnseenPlace);
    map(start, bytes, place + offset);
}

static void
afterMremap(Addr from, SizeT old_bytes, Addr to, SizeT bytes)
{
    ULong place = 0;
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start <= from && from < each->end)
            place = from + each->shift;
    }
    unmap(from, old_bytes);
    unmap(to, bytes);
    if (place)
        map(to, bytes, place);
}

static void
afterMsync(Addr start, Addr end)
{
    Bool recorded = False;
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start < end && start < each->end)
            recorded |=
                mark(TraceMarkSync, VG_MAX(start, each->start) + each->shift,
                     VG_MIN(end, each->end) + each->shift);
    }
    recorder.syncs += recorded;
}

static void
afterFsync(UInt fd)
{
    struct vg_stat file;
    if (VG_(fstat)(fd, &file) != 0)
        return;
    if (placeOf(&file))
        recorder.syncs +=
            recordMarker(TraceMarkSync, placeOf(&file), FileBytes);
    if (VG_(OSetWord_Remove)(written, keyOf(&file)))
        noteUnseen(UnseenSyncedWrite);
}

static void
afterSync(void)
{
    if (recorder.files > 0)
        recorder.syncs += mark(TraceMarkSync, FirstPlace, LastPlace);
    if (VG_(OSetWord_Size)(written) > 0)
        noteUnseen(UnseenSyncedWrite);
}

static void
afterWrite(UInt fd)
{
    struct vg_stat file;
    const ULong bit = fd < 64 ? 1ULL << fd : 0;
    // What a program prints is not what it stores.
    if (fd <= 2 || noted & bit || VG_(fstat)(fd, &file) != 0)
        return;
    if (VKI_S_ISREG(file.mode) || VKI_S_ISBLK(file.mode)) {
        // This is noted each time, since the skip may end meanwhile.
        if (VG_(fcntl)(fd, VKI_F_GETFL, 0) & ODsync) {
            noteUnseen(UnseenSyncedWrite);
            return;
        }
        if (!VG_(OSetWord_Contains)(written, keyOf(&file)))
            VG_(OSetWord_Insert)(written, keyOf(&file));
    }
    noted |= bit;
}

// A new file may have the inode of one that was deleted.
static void
afterOpen(UInt fd)
{
    struct vg_stat file;
    if (VG_(fstat)(fd, &file) != 0 || !VKI_S_ISREG(file.mode) ||
        file.size != 0)
        return;
    VG_(OSetWord_Remove)(written, keyOf(&file));
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start + each->shift - placeOf(&file) < FileBytes)
            return;
    }
    VG_(delFromFM)(places, NULL, NULL, keyOf(&file));
}

static void
afterKernelStore(CorePart part, ThreadId tid, Addr start, SizeT bytes)
{
    // Valgrind takes every futex call for a store to its word.
    if (bytes <= sizeof(Int))
        return;
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start < start + bytes && start < each->end)
            noteUnseen(UnseenKernelStore);
    }
}

void
trackMappings(void)
{
    mappings = VG_(newXA)(VG_(malloc), "mappings", VG_(free), sizeof(Mapping));
    places = VG_(newFM)(VG_(malloc), "places", VG_(free), NULL);
    written = VG_(OSetWord_Create)(VG_(malloc), "written", VG_(free));
    VG_(track_post_mem_write)(afterKernelStore);
    // This also tells a reader that the trace shows mappings.
    mark(TraceMarkUnmapped, 0, ~0UL);
}

void
followMappings(UInt number, const UWord *args, UWord result)
{
    switch (number) {
    case __NR_mmap:
        afterMmap(result, args[1], args[3], args[4], args[5]);
        break;
    case __NR_munmap:
        unmap(args[0], args[1]);
        break;
    case __NR_mremap:
        afterMremap(args[0], args[1], result, args[2]);
        break;
    case __NR_msync:
        if (args[2] & MsSync)
            afterMsync(args[0], args[0] + VG_PGROUNDUP(args[1]));
        break;
    case __NR_fsync:
    case __NR_fdatasync:
        afterFsync(args[0]);
        break;
    case __NR_sync:
    case __NR_syncfs:
        afterSync();
        break;
    case __NR_open:
    case __NR_openat:
    case __NR_creat:
        afterOpen(result);
        break;
    case __NR_write:
    case __NR_writev:
    case __NR_pwrite64:
    case __NR_pwritev:
        afterWrite(args[0]);
        return;
    case __NR_read:
    case __NR_pread64:
    case __NR_lseek:
        return;
    default:
        break;
    }
    // Any other call may have synced a file, or given a descriptor to another.
    noted = 0;
}
