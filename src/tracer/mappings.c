// SPDX-License-Identifier: GPL-2.0-or-later
//
// Follows the program's shared mappings of files that it has opened for
// writing, and the system calls that make them durable.

#include "tool.h"

#include "pub_tool_libcbase.h"
#include "pub_tool_libcfile.h"
#include "pub_tool_mallocfree.h"
#include "pub_tool_oset.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"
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

typedef struct
{
    Addr start;
    Addr end;
    ULong device;
    ULong inode;
    // The address at which the file would begin.
    Addr origin;
    // An unmapped range is kept for a later fsync, until its address is
    // reused.
    Bool live;
} Mapping;

static XArray *mappings;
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
unmap(Addr start, SizeT bytes, Bool reused)
{
    Addr end = start + VG_PGROUNDUP(bytes);
    cutAt(start);
    cutAt(end);
    for (Word i = VG_(sizeXA)(mappings); i-- > 0;) {
        Mapping *each = mappingAt(i);
        if (each->start < start || each->end > end)
            continue;
        if (each->live)
            mark(TraceMarkUnmapped, each->start, each->end);
        each->live = False;
        if (reused)
            VG_(removeIndexXA)(mappings, i);
    }
}

// PMDK maps the page of a pool's header twice, but keeps no data there.
static Bool
sharesPages(const Mapping *a, const Mapping *b)
{
    return a->device == b->device && a->inode == b->inode &&
           VG_MAX(a->start - a->origin, b->start - b->origin) + VKI_PAGE_SIZE <
               VG_MIN(a->end - a->origin, b->end - b->origin);
}

static void
map(Addr start, SizeT bytes, ULong device, ULong inode, Addr offset)
{
    Mapping mapping = {start,          start + VG_PGROUNDUP(bytes),
                       device,         inode,
                       start - offset, True};
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->live && sharesPages(each, &mapping))
            noteUnseen(UnseenSecondMapping);
    }
    VG_(addToXA)(mappings, &mapping);
    mark(TraceMarkMapped, mapping.start, mapping.end);
}

static void
afterMmap(Addr start, SizeT bytes, UWord flags, Int fd, Addr offset)
{
    struct vg_stat file;
    unmap(start, bytes, True);
    // MAP_SHARED_VALIDATE has the bit of MAP_SHARED.
    if ((flags & VKI_MAP_SHARED) && !(flags & VKI_MAP_ANONYMOUS) &&
        (VG_(fcntl)(fd, VKI_F_GETFL, 0) & VKI_O_ACCMODE) == VKI_O_RDWR &&
        VG_(fstat)(fd, &file) == 0 && file.rdev != ZeroDevice)
        map(start, bytes, file.dev, file.ino, offset);
}

static void
afterMremap(Addr from, SizeT old_bytes, Addr to, SizeT bytes)
{
    Mapping moved = {0};
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->live && each->start <= from && from < each->end)
            moved = *each;
    }
    unmap(from, old_bytes, False);
    unmap(to, bytes, True);
    if (moved.live)
        map(to, bytes, moved.device, moved.inode, from - moved.origin);
}

// Syncs what is mapped from `start` to `end`, of `file` if that is given.
static void
sync(Addr start, Addr end, const struct vg_stat *file)
{
    Bool recorded = False;
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->start < end && start < each->end &&
            (!file || (each->device == file->dev && each->inode == file->ino)))
            recorded |= mark(TraceMarkSync, VG_MAX(start, each->start),
                             VG_MIN(end, each->end));
    }
    recorder.syncs += recorded;
}

static UWord
keyOf(const struct vg_stat *file)
{
    return file->ino ^ (file->dev << 40);
}

static void
afterFsync(UInt fd)
{
    struct vg_stat file;
    if (VG_(fstat)(fd, &file) != 0)
        return;
    sync(0, ~0UL, &file);
    if (VG_(OSetWord_Remove)(written, keyOf(&file)))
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

// A new file may have the inode of one that was written and deleted.
static void
afterOpen(UInt fd)
{
    struct vg_stat file;
    if (VG_(fstat)(fd, &file) == 0 && VKI_S_ISREG(file.mode) && file.size == 0)
        VG_(OSetWord_Remove)(written, keyOf(&file));
}

static void
afterKernelStore(CorePart part, ThreadId tid, Addr start, SizeT bytes)
{
    // Valgrind takes every futex call for a store to its word.
    if (bytes <= sizeof(Int))
        return;
    Mapping *each = NULL;
    for (Word i = 0; (each = mappingAt(i)); i++) {
        if (each->live && each->start < start + bytes && start < each->end)
            noteUnseen(UnseenKernelStore);
    }
}

void
trackMappings(void)
{
    mappings = VG_(newXA)(VG_(malloc), "mappings", VG_(free), sizeof(Mapping));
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
        unmap(args[0], args[1], False);
        break;
    case __NR_mremap:
        afterMremap(args[0], args[1], result, args[2]);
        break;
    case __NR_msync:
        if (args[2] & MsSync)
            sync(args[0], args[0] + VG_PGROUNDUP(args[1]), NULL);
        break;
    case __NR_fsync:
    case __NR_fdatasync:
        afterFsync(args[0]);
        break;
    case __NR_sync:
    case __NR_syncfs:
        sync(0, ~0UL, NULL);
        if (VG_(OSetWord_Size)(written) > 0)
            noteUnseen(UnseenSyncedWrite);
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
