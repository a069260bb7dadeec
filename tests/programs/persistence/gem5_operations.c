// Runs the steps in its argument: a digit is so many hundred stores, and a
// letter is one of gem5's operations. With -DOPERAND it holds none, but has
// the bytes of m5_reset_stats in an operand.

static volatile long words[900];

#ifdef OPERAND
#define M5_WITH(number, value)                                                \
    __asm__ volatile("movl $0x0040040f, %%eax" : : : "rax")
#else
#define M5_WITH(number, value)                                                \
    __asm__ volatile(".byte 0x0f, 0x04; .word " #number                       \
                     :                                                        \
                     : "D"(value), "S"(0L)                                    \
                     : "rax", "memory")
#endif
#define M5(number) M5_WITH(number, 0L)

int
main(int argc, char **argv)
{
    if (argc < 2)
        return 2;
    for (const char *step = argv[1]; *step; step++) {
        switch (*step) {
        case 'b':
            M5(0x5a);
            break; // m5_work_begin
        case 'e':
            M5(0x5b);
            break; // m5_work_end
        case 'B':
            M5_WITH(0x71, 4L);
            break; // m5_hypercall, to begin a region
        case 'E':
            M5_WITH(0x71, 5L);
            break; // and to end it
        case 'r':
            M5(0x40);
            break; // m5_reset_stats
        case 'd':
            M5(0x41);
            break; // m5_dump_stats
        case 'D':
            M5(0x42);
            break; // m5_dump_reset_stats
        case 'c':
            M5(0x43);
            break; // m5_checkpoint
        case 'x':
            M5(0x21);
            break; // m5_exit
        case 'f':
            M5(0x22);
            break; // m5_fail
        case 'q':
            M5(0x01);
            break; // m5_quiesce
        default:
            for (int i = 0; i < 100 * (*step - '0'); i++)
                words[i] = i;
        }
    }
    // The C library's exit would add stores of its own.
    __asm__ volatile("syscall" : : "a"(231), "D"(0));
}
