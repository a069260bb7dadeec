// Prints what it sees of one file through mappings and through system calls,
// and leaves a last change in a mapping when it exits. With an argument, it
// ends with m5_exit instead.

#define _GNU_SOURCE
#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

enum
{
    Page = 4096,
    Words = Page / sizeof(long),
};

static int fd;

static long *
map(long pages, long first)
{
    return mmap(NULL, pages * Page, PROT_READ | PROT_WRITE, MAP_SHARED, fd,
                first * Page);
}

static long
inFile(long page)
{
    long word = -1;
    return pread(fd, &word, sizeof word, page * Page) > 0 ? word : -1;
}

int
main(int argc, char **argv)
{
    (void)argv;
    fd = open("shared.bin", O_RDWR | O_CREAT | O_TRUNC, 0600);
    if (ftruncate(fd, 4L * Page) || flock(fd, LOCK_EX))
        return 2;
    printf("a second lock gives %d\n",
           flock(open("shared.bin", O_RDONLY), LOCK_EX | LOCK_NB));

    long *first = map(1, 0);
    *first = 42;
    munmap(first, Page);
    printf("the file holds %ld\n", inFile(0));

    volatile long *whole = map(3, 0);
    whole[Words] = 43;
    printf("while it is mapped, %ld\n", inFile(1));
    const long written = 44;
    if (pwrite(fd, &written, sizeof written, Page) < 0)
        return 2;
    printf("after a write the mapping holds %ld\n", whole[Words]);

    volatile long *part = map(1, 1);
    *part += 1;
    // O3 compares the virtual addresses of a load and the stores ahead of it.
    __sync_synchronize();
    printf("through a second mapping, %ld\n", whole[Words]);
    munmap((void *)part, Page);
    printf("and without it, %ld\n", whole[Words]);

    if (pwrite(fd, &written, sizeof written, 3L * Page) < 0)
        return 2;
    whole = mremap((void *)whole, 3L * Page, 4L * Page, MREMAP_MAYMOVE);
    printf("once it has grown, %ld and %ld\n", whole[0], whole[3L * Words]);
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, Page) ==
        0)
        printf("a hole holds %ld, and the next page %ld\n", whole[0],
               whole[Words]);
    if (ftruncate(fd, 3L * Page) || ftruncate(fd, 4L * Page))
        return 2;
    printf("what was cut off is now %ld\n", whole[3L * Words]);
    whole[2L * Words] = 46;
    if (argc > 1)
        __asm__ volatile(".byte 0x0f, 0x04; .word 0x21"
                         :
                         : "D"(0L)
                         : "rax", "memory");
    return fchdir(open(".", O_RDONLY));
}
