// Writes and flushes 16 lines in each of 8 turns. Each turn maps one page
// where the last turn's was: of a new `file`, the next `window` on one file,
// or the `same` page. With `moving`, the same page gets a new address each
// time, and with `growing` mremap adds it to a mapping of the page before it.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "secnvm.h"

enum
{
    Page = 4096,
    Turns = 8,
    Lines = 16,
};

#define IS(name) (strcmp(argv[1], name) == 0)

static int
create(void)
{
    unlink("segment");
    const int fd = open("segment", O_RDWR | O_CREAT, 0600);
    return ftruncate(fd, (long)Turns * Page) == 0 ? fd : -1;
}

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    int fd = create();
    long sum = 0;
    secnvm_region_begin();
    for (long turn = 0; turn < Turns; turn++) {
        if (IS("file") && close(fd) == 0)
            fd = create();
        char *start = (char *)0x300000000 + IS("moving") * turn * Page;
        start = mmap(start, Page, PROT_READ | PROT_WRITE,
                     MAP_SHARED | MAP_FIXED, fd, IS("window") * turn * Page);
        const long added = IS("growing") ? Page : 0;
        if (added)
            start = mremap(start, Page, Page + added, MREMAP_MAYMOVE);
        volatile char *page = start + added;
        for (int line = 0; line < Lines; line++)
            sum += ++page[64 * line];
        secnvm_persist(start + added, 64L * Lines);
        munmap(start, Page + added);
    }
    secnvm_region_end();
    printf("%ld\n", sum);
    return 0;
}
