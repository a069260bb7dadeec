// Writes 3 lines in the first page of one file, 5 in its second, 7 in another
// file, and 11 each in a private and an anonymous mapping. The argument says
// what it then does.

#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "secnvm.h"

enum
{
    Page = 4096,
    Access = PROT_READ | PROT_WRITE,
};

static int
create(const char *name)
{
    const int fd = open(name, O_RDWR | O_CREAT, 0600);
    return ftruncate(fd, 4 * Page) == 0 ? fd : -1;
}

static void
fill(volatile char *start, int lines)
{
    for (int i = 0; i < lines; i++)
        start[64 * i] = 1;
}

#define FREE ((void *)0x300000000)
#define IS(name) (strcmp(argv[1], name) == 0)

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    const int first = create("first");
    const int second = create("second");
    char *a = mmap(NULL, 2 * Page, Access, MAP_SHARED, first, 0);
    char *b = mmap(NULL, Page, Access, MAP_SHARED, second, 0);
    char *copy = mmap(NULL, Page, Access, MAP_PRIVATE, first, 0);
    char *anonymous =
        mmap(NULL, Page, Access, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (IS("mremap"))
        a = mremap(a, 2 * Page, 4 * Page, MREMAP_MAYMOVE);
    char *twin = IS("twice")
                     ? mmap(NULL, 2 * Page, Access, MAP_SHARED, first, 0)
                     : NULL;
    if (IS("replace"))
        a = mmap(a, Page, Access, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
                 0);

    secnvm_region_begin();
    fill(a, 3);
    fill(a + Page, 5);
    fill(b, 7);
    fill(copy, 11);
    fill(anonymous, 11);
    int failed = 0;
    if (IS("msync"))
        failed = msync(a + Page, 1, MS_SYNC) || msync(copy, Page, MS_SYNC);
    else if (IS("move"))
        failed = msync(
            mremap(a, 2 * Page, 4 * Page, MREMAP_MAYMOVE | MREMAP_FIXED, FREE),
            4 * Page, MS_SYNC);
    else if (IS("reuse_address"))
        failed = mmap(a, 2 * Page, Access,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != a ||
                 fsync(first);
    else if (IS("async"))
        failed = msync(a, 2 * Page, MS_ASYNC);
    else if (IS("fdatasync"))
        failed = fdatasync(second);
    else if (IS("unmapped"))
        failed = fsync(open("third", O_RDWR | O_CREAT, 0600));
    else if (IS("munmap"))
        failed = munmap(a, 2 * Page) || fsync(first);
    else if (IS("write"))
        failed = write(second, "x", 1) != 1 || fsync(second);
    else if (IS("reopen"))
        failed = write(second, "x", 1) != 1 || close(second) ||
                 fsync(open("second", O_RDWR));
    else if (IS("dup"))
        failed = write(first, "x", 1) != 1 || dup2(second, first) < 0 ||
                 write(first, "x", 1) != 1 || fsync(second);
    else if (IS("sync"))
        failed = write(second, "x", 1) != 1 || syscall(SYS_syncfs, first);
    else if (IS("reuse"))
        failed = write(second, "x", 1) != 1 ||
                 fsync(open("second", O_RDWR | O_TRUNC));
    else if (twin)
        failed = msync(twin, 2 * Page, MS_SYNC);
    else if (IS("dsync"))
        failed = write(open("second", O_WRONLY | O_DSYNC), "x", 1) != 1;
    else if (IS("read"))
        failed = read(first, b, 64) != 64;
    else if (IS("futex"))
        failed = syscall(SYS_futex, b, FUTEX_WAKE, 1) != 0;
    else
        for (int twice = 0; twice < 2; twice++)
            failed |= fsync(first);
    secnvm_region_end();
    return failed;
}
