// A program with no C library, whose stores can be counted by reading it.
//
//     stores MODE
//
// Each mode makes COUNT passes of a loop; see the cases below. It exits with 0
// only if it reads back what it wrote.

#define COUNT 2000
#define LINES 64

// The pad lets a store cross the last line's end.
static volatile long heap[LINES * 8 + 8] __attribute__((aligned(4096)));
// Larger than the small caches that tests set, so its lines are written back.
static volatile long large[COUNT * 8] __attribute__((aligned(4096)));

static long
run(char mode)
{
    volatile long local[8] = {0};
    long sum = 0;
    for (long i = 1; i <= COUNT; i++) {
        volatile long *word = &heap[i % LINES * 8];
        switch (mode) {
        case 'h': // One store to the heap.
            *word = i;
            break;
        case 'c': // One store to the same word, whose counter overflows.
            word = heap;
            *word = i;
            break;
        case 's': // One store to the stack.
            word = &local[i % 8];
            *word = i;
            break;
        case 'x': // One store that crosses a line.
            word = (volatile long *)((volatile char *)word + 60);
            __asm__ volatile("movq %1, %0" : "=m"(*word) : "r"(i));
            break;
        case 'f': // One store, flushed and fenced.
            *word = i;
            __asm__ volatile("clwb %0; sfence" : "+m"(*word));
            break;
        case 'l': { // One locked exchange.
            long value = i;
            __asm__ volatile("xchgq %1, %0" : "+m"(*word), "+r"(value));
            break;
        }
        case 'e': // One store to a new line, all read back at the end.
            large[(i - 1) * 8] = i;
            continue;
        default:
            return 3;
        }
        sum += *word;
    }
    for (long i = 0; mode == 'e' && i < COUNT; i++)
        sum += large[i * 8];
    return sum != (long)COUNT * (COUNT + 1) / 2;
}

__attribute__((used)) static void
enter(char **stack)
{
    __asm__ volatile("syscall" : : "a"(231), "D"(run(stack[2][0])));
}

__asm__(".text; .globl _start; _start: mov %rsp, %rdi; call enter");
