// The table of snippets, and the way into one. Every register and data word is random on entry, except
// that bx points 32 bytes into the data and sp 112. Names such as wax stand for whole registers.
.intel_syntax noprefix

#ifdef __x86_64__
.set is_long, 1
.irp name, ax, cx, dx, bx, sp, bp, si, di
  .set w\name, r\name
.endr
#else
.set is_long, 0
.irp name, ax, cx, dx, bx, sp, bp, si, di
  .set w\name, e\name
.endr
#endif

// As in protocol.h.
.set uses_floats, 1
.set uses_x87, 2
.set is_extension, 4
.set sets_x87_codes, 8
.set sets_x87_sign, 16
.set may_be_declined, 32
// The engine has neither AVX nor BMI in 32-bit code.
.set needs_long_mode, may_be_declined * (1 - is_long)
.set no_count, 256
.set count_in_cl, 257
.set saved_flags, context + 128
.set saved_pc, context + 136
.set saved_upper_vectors, context + 160
.set saved_floats, context + 416

.set CF, 0x1
.set PF, 0x4
.set AF, 0x10
.set ZF, 0x40
.set SF, 0x80
.set OF, 0x800
.set all_flags, CF | PF | AF | ZF | SF | OF

.text
.globl enter_snippet
enter_snippet:
  fxrstor [saved_floats]
.if is_long
  cmp dword ptr [has_avx], 0
  je 1f
  .irp n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
    vinsertf128 ymm\n, ymm\n, [saved_upper_vectors + 16 * \n], 1
  .endr
1:
  .irp n, 8, 9, 10, 11, 12, 13, 14, 15
    mov r\n, [context + 8 * \n]
  .endr
.endif
  push [saved_flags]
  popf
  .set place, 0
  .irp name, wax, wcx, wdx, wbx, wsp, wbp, wsi, wdi
    mov \name, [context + place]
    .set place, place + 8
  .endr
  jmp [saved_pc]

// The snippets that follow belong to the test case `name`, and have these traits.
.macro group name, group_traits=0
  .set traits, \group_traits
  .purgem group_name
  .macro group_name
    .asciz "\name"
  .endm
.endm
.macro group_name
.endm

// One row of the table. `undefined` holds the flags that the manuals leave undefined.
.macro try code, undefined=0, count=no_count, width=0
  .text
.Lstart\@:
  \code
  int3
.Lend\@:
  .section .rodata
.Lrow\@:
  .long .Lstart\@, .Lend\@ - .Lstart\@, traits, \undefined, \count, \width
  group_name
  .org .Lrow\@ + 48
  .asciz "\code"
  .org .Lrow\@ + 512
.endm

// Calls `rows` with the name and the bits of each operand size, and with ax, cx and dx in that size.
.macro for_wide_sizes rows
  \rows word, 16, ax, cx, dx
  \rows dword, 32, eax, ecx, edx
  .if is_long
    \rows qword, 64, rax, rcx, rdx
  .endif
.endm
.macro for_all_sizes rows
  \rows byte, 8, al, cl, dl
  for_wide_sizes \rows
.endm

.section .rodata
.balign 8
.globl first_snippet, end_of_snippets
first_snippet:
#include "arithmetic.inc"
#include "bits.inc"
#include "conditions.inc"
#include "moves.inc"
#include "sse_floats.inc"
#include "vectors.inc"
#include "x87.inc"
.section .rodata
end_of_snippets:

.section .note.GNU-stack, "", @progbits
