/*
 * Lets a program tell secnvm what to measure and what must persist. It is for
 * C and C++, needs no library, and changes nothing when run natively.
 *
 *     secnvm_persistent(pool, pool_bytes);
 *     secnvm_region_begin();
 *     pool->value = 1;
 *     secnvm_persist(&pool->value, sizeof pool->value);
 *     secnvm_region_end();
 *
 * On the wire, a marker is the system call
 *
 *     prctl(SECNVM_PRCTL, kind, address, bytes, 0)
 *
 * which Linux refuses with no effect, and which the tracer and the gem5
 * extension watch for. A program that can begin a region also carries an ELF
 * note, with the name "secnvm" and the type SECNVM_NOTE_REGION, so that an
 * engine knows before it starts that there is a region to wait for.
 *
 * It knows x86-64 and 64-bit RISC-V, on Linux. On RISC-V a flush needs the
 * Zicbom extension, with blocks of 64 bytes or more.
 *
 * Define SECNVM_CONSTANTS_ONLY to get these numbers and no functions.
 */

#ifndef SECNVM_H
#define SECNVM_H

/* "SNV1". A new wire format would take a new number. */
#define SECNVM_PRCTL 0x534e5631

#define SECNVM_MARK_REGION_BEGIN 0
#define SECNVM_MARK_REGION_END 1
#define SECNVM_MARK_PERSISTENT 2
#define SECNVM_MARK_VOLATILE 3

#define SECNVM_NOTE_REGION 1

#ifndef SECNVM_CONSTANTS_ONLY

#include <stddef.h>

#if defined(__linux__) && defined(__x86_64__)
#define SECNVM_X86_
#elif defined(__linux__) && defined(__riscv) && __riscv_xlen == 64
#define SECNVM_RISCV_
#endif

#if defined(SECNVM_X86_) || defined(SECNVM_RISCV_)

static __inline__ void
secnvm_note_region_(void)
{
    __asm__ __volatile__(".pushsection .note.secnvm, \"a\", @note;"
                         ".balign 4; .long 7, 0, 1; .asciz \"secnvm\";"
                         ".balign 4; .popsection");
}

#endif

#if defined(SECNVM_X86_)

static __inline__ void
secnvm_mark_(long kind, const volatile void *address, size_t bytes)
{
    long number = 157; /* prctl */
    /* gem5 stops one instruction after a marker, so let that be a dull one. */
    __asm__ __volatile__("movq %4, %%r10; xorl %%r8d, %%r8d; syscall;"
                         "xorl %%eax, %%eax"
                         : "+a"(number)
                         : "D"((long)SECNVM_PRCTL), "S"(kind), "d"(address),
                           "r"(bytes)
                         : "rcx", "r8", "r10", "r11", "cc", "memory");
}

/* CPUID's bits for clflushopt (23) and clwb (24), with bit 0 set. */
static __inline__ unsigned
secnvm_flush_features_(void)
{
    static unsigned known;
    unsigned found = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (__builtin_expect(found == 0, 0)) {
        unsigned a = 0, b, c = 0, d;
        __asm__ __volatile__("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
        found = 1;
        if (a >= 7) {
            a = 7;
            c = 0;
            __asm__ __volatile__("cpuid" : "+a"(a), "=b"(b), "+c"(c), "=d"(d));
            found |= b & 3u << 23;
        }
        __atomic_store_n(&known, found, __ATOMIC_RELAXED);
    }
    return found;
}

/*
 * Starts to write back every line of the range, with clwb. A processor without
 * it gets clflushopt, or else clflush.
 */
static __inline__ void
secnvm_flush(const volatile void *address, size_t bytes)
{
    const unsigned features = secnvm_flush_features_();
    const size_t end = (size_t)address + bytes;
    size_t line = bytes ? (size_t)address & ~(size_t)63 : end;
    for (; line < end; line += 64) {
        if (features & 1u << 24)
            __asm__ __volatile__("clwb (%0)" : : "r"(line) : "memory");
        else if (features & 1u << 23)
            __asm__ __volatile__("clflushopt (%0)" : : "r"(line) : "memory");
        else
            __asm__ __volatile__("clflush (%0)" : : "r"(line) : "memory");
    }
}

/* Ends an epoch: earlier stores persist before any later one. */
static __inline__ void
secnvm_fence(void)
{
    __asm__ __volatile__("sfence" : : : "memory");
}

#elif defined(SECNVM_RISCV_)

static __inline__ void
secnvm_mark_(long kind, const volatile void *address, size_t bytes)
{
    /* 167 is prctl. A dull instruction follows, as on x86. */
    __asm__ __volatile__("mv a0, %0; mv a1, %1; mv a2, %2; mv a3, %3;"
                         "li a4, 0; li a7, 167; ecall; li a0, 0"
                         :
                         : "r"((long)SECNVM_PRCTL), "r"(kind), "r"(address),
                           "r"(bytes)
                         : "a0", "a1", "a2", "a3", "a4", "a7", "memory");
}

/* With cbo.clean, spelled so that it needs no -march and no new assembler. */
static __inline__ void
secnvm_flush(const volatile void *address, size_t bytes)
{
    const size_t end = (size_t)address + bytes;
    size_t line = bytes ? (size_t)address & ~(size_t)63 : end;
    for (; line < end; line += 64)
        __asm__ __volatile__(".insn i 0x0f, 2, x0, %0, 1"
                             :
                             : "r"(line)
                             : "memory");
}

static __inline__ void
secnvm_fence(void)
{
    __asm__ __volatile__("fence rw, rw" : : : "memory");
}

#else /* No engine runs such a program, so it only has to compile. */

#define secnvm_mark_(kind, address, bytes) ((void)(address), (void)(bytes))
#define secnvm_note_region_() ((void)0)
#define secnvm_flush(address, bytes) ((void)(address), (void)(bytes))
#define secnvm_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)

#endif

/* A flush and a fence. */
static __inline__ void
secnvm_persist(const volatile void *address, size_t bytes)
{
    secnvm_flush(address, bytes);
    secnvm_fence();
}

/*
 * Starts the measurement: --skip, --warmup and --instructions count from here.
 * Only a program's first region is measured.
 */
static __inline__ void
secnvm_region_begin(void)
{
    secnvm_note_region_();
    secnvm_mark_(SECNVM_MARK_REGION_BEGIN, NULL, 0);
}

static __inline__ void
secnvm_region_end(void)
{
    secnvm_mark_(SECNVM_MARK_REGION_END, NULL, 0);
}

/*
 * Stores to the range must persist. Until a program first calls this, all of
 * its memory but the stacks is persistent; afterwards, only what it has
 * marked. A store belongs to the range that holds its first byte.
 */
static __inline__ void
secnvm_persistent(const volatile void *address, size_t bytes)
{
    secnvm_mark_(SECNVM_MARK_PERSISTENT, address, bytes);
}

/* Takes the range, or any part of one, out of the persistent memory again. */
static __inline__ void
secnvm_volatile(const volatile void *address, size_t bytes)
{
    secnvm_mark_(SECNVM_MARK_VOLATILE, address, bytes);
}

#endif /* SECNVM_CONSTANTS_ONLY */

#endif /* SECNVM_H */
