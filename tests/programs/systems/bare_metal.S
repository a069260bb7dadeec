# A RISC-V machine's whole software. It stores to 100 lines, with a cbo.flush
# and a fence for each, and reads them back. It ends with m5_exit if their sum
# is right, and otherwise with m5_fail.

    .globl _start
_start:
    li      s0, 0x80100000
    li      s1, 100
    mv      t0, s0
    mv      t1, s1
1:  sd      t1, 0(t0)
    .insn   i 0x0f, 2, x0, t0, 2
    fence   rw, rw
    addi    t0, t0, 64
    addi    t1, t1, -1
    bnez    t1, 1b

    li      t2, 5050
2:  ld      t1, 0(s0)
    sub     t2, t2, t1
    addi    s0, s0, 64
    addi    s1, s1, -1
    bnez    s1, 2b

    li      a0, 0
    li      a1, 1
    beqz    t2, 3f
    .long   0x7b | 0x22 << 25
3:  .long   0x7b | 0x21 << 25
4:  j       4b
