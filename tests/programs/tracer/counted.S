// A program with no C library, whose instructions and accesses can be counted
// from this text. The tests link its data at 0x10000000.

        .globl _start
_start: mov $data, %ebx                 // 1
        mov $1000, %ecx                 // 2
1:      mov (%rbx), %rax                // 3 + 6i: a load that is never used
        mov %rcx, 64(%rbx)
        push %rcx
        pop %rax
        dec %ecx
        jnz 1b                          // 6002 in all

        mov (%rbx), %rsi                // a chain of pointers
        mov 64(%rbx), %rdx
        add $8, %rsi
        mov (%rsi), %rdi                // needs the second load back
        movb $7, 128(%rdi)              // needs the last load

        sfence
        lfence
        mfence
        lock addl $5, 192(%rbx)
        xchg %edx, 192(%rbx)
        bt %rdx, %rax                   // touches no memory

        mov $2, %r9d
        clflush 0x141(%rbx)
        clflushopt data+0x180(%rip)
        clwb 0x1b0(%rbx, %r9, 8)

        lea 512(%rbx), %rdi
        mov $3, %ecx
        mov $9, %eax
        rep stosb                       // one instruction with three stores

        mov $60, %eax
        xor %edi, %edi
        syscall                         // 6024

        .data
data:   .quad data, data
        .skip 1024
