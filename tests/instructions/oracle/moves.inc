group moves

.macro move_rows size, bits, a, c, d
  try "mov \a, \c"
  try "mov \a, [wbx + 1]"
  try "mov [wbx + 1], \a"
  try "mov \d, -2"
  try "mov \size ptr [wbx], -2"
  try "xchg \a, \c"
  try "xchg \d, \d"
  try "xchg [wbx], \d"
  try "xadd \a, \c"
  try "xadd \a, \a"
  try "xadd [wbx], \c"
  try "lock xadd [wbx], \c"
  try "cmpxchg \c, \d"
  try "cmpxchg \a, \d"
  try "mov \c, \a; cmpxchg \c, \d"
  try "cmpxchg [wbx], \d"
  try "lock cmpxchg [wbx], \d"
  try "mov [wbx], \a; lock cmpxchg [wbx], \d"
  .if \bits > 8
    .irp op, movzx, movsx
      try "\op \a, cl"
      try "\op \a, byte ptr [wbx]"
      .if \bits > 16
        try "\op \a, cx"
        try "\op \a, word ptr [wbx]"
      .endif
    .endr
  .endif
.endm
for_all_sizes move_rows

.irp op, cbw, cwde, cwd, cdq, nop, pause, lfence, mfence, sfence, endbr32, endbr64
  try "\op"
.endr
try "mov ah, cl"
try "movsx eax, ch"
try "data16 movzx eax, cx"
try "data16 movsx eax, word ptr [wbx]"
try "xchg al, ah"
try "xadd ah, al"
try "xadd cl, dh"
try "xlatb"
try "nop dword ptr [wax + 4 * wcx + 0x1234]"
try "prefetcht0 [wax]"
try "movnti [wbx], ecx"
try "cmpxchg8b [wbx]"
try "mov [wbx], eax; mov [wbx + 4], edx; lock cmpxchg8b [wbx]"
try "and ecx, 7; mov eax, [wbx + 4 * wcx]"
try "and ecx, 7; mov [wbx + 2 * wcx], eax", AF

try "push wax"
try "push ax"
try "push wsp"
try "push -5"
try "push [wsp]"
try "pop wax"
try "pop ax"
try "pop wsp"
try "pop [wsp]"
try "pop [wbx]"
try "pop word ptr [wbx]"
try "mov wbp, wbx; leave"
try "enter 16, 0"
try "mov wbp, wbx; enter 8, 3"
try "call 1f; not eax; 1:"
try ".byte 0x67; call 1f; not eax; 1:"
try ".byte 0x67; add eax, ecx"
try ".byte 0x67; push wax"
try "call 1f; jmp 2f; 1: ret 8; 2:"
try "lea wax, [1f]; call wax; not ecx; 1:"
try "lea wax, [1f]; push wax; call [wsp]; not ecx; 1:"
try "lea wax, [1f]; jmp wax; not ecx; 1:"
try "mov eax, cs"
try "mov ax, ss"
.if is_long
  try "cdqe"
  try "cqo"
  try "movsxd rax, ecx"
  try "movabs r8, 0x123456789abcdef0"
  try "xchg r8d, eax"
  try "mov eax, [ebx + 4]"
  try "lea rax, [rip + 9]"
  try "1: bt dword ptr [rip + 1b], 9", OF|SF|AF|PF
  try "pshufd xmm0, [rip + 1f], 0x1b; jmp 2f; .balign 16; 1: .quad 1, 2; 2:"
.else
  try "pusha"
  try "popa"
  // Only some CPUs write the upper half.
  try "push ds; mov word ptr [esp + 2], 0"
.endif

group moves, is_extension
.if is_long
  try "cmpxchg16b [rbx]"
  try "cmpxchg16b [rbx + 8]"
  try "mov [rbx], rax; mov [rbx + 8], rdx; lock cmpxchg16b [rbx]"
.else
  try ".byte 0xd6" // salc
  .set traits, traits | may_be_declined
  try "xor ebp, ebp; mov eax, [bp]", AF
  try "xor esi, esi; addr16 lodsb", AF
.endif

group strings

.macro string_form code
  try "lea wsi, [wbx + 8]; lea wdi, [wbx + 40]; \code"
.endm
.macro repeated_form code
  string_form "and ecx, 3; cmp eax, edx; \code"
  string_form "and ecx, 3; cmp eax, edx; mov [wsi], wax; mov [wdi], wax; \code"
.endm
.macro string_rows suffix
  .irp op, movs\suffix, stos\suffix, lods\suffix, cmps\suffix, scas\suffix
    string_form "\op"
  .endr
  .irp op, movs\suffix, stos\suffix, lods\suffix
    repeated_form "rep \op"
  .endr
  .irp op, cmps\suffix, scas\suffix
    repeated_form "repe \op"
    repeated_form "repne \op"
  .endr
  try "cld; lea wsi, [wbx]; lea wdi, [wbx + 1]; mov ecx, 5; rep movs\suffix"
  try "cld; lea wsi, [wbx]; lea wdi, [wbx + 592]; mov ecx, 50; rep movs\suffix"
.endm
string_rows b
string_rows w
string_rows d
.if is_long
  string_rows q
.endif

// The data ends 608 bytes after bx. An instruction that faults must have changed no register.
group traps
try "mov eax, [wbx + 608]"
try "mov eax, [wbx + 606]"
try "mov [wbx + 606], eax"
try "add [wbx + 608], eax"
try "xchg [wbx + 608], eax"
try "cmovo eax, [wbx + 608]"
try "movups xmm0, [wbx + 600]"
try "pop [wbx + 608]"
try "lea wsp, [wbx + 624]; push wax"
try "lea wsp, [wbx + 624]; call 1f; 1:"
try "lea wsp, [wbx + 608]; ret"
try "lea wbp, [wbx + 608]; leave"
try "mov byte ptr [1f], 0; 1:"
.irp op, movaps, movapd, movdqa, movntdq, movntps
  try "\op [wbx + 8], xmm0"
.endr
try "fxsave [wbx + 8]"
try "mov dword ptr [wbx], 0x80001f80; ldmxcsr [wbx]"
.irp code, ud2, hlt, cli, "int 5", "in al, dx", "out 1, al", wrmsr
  try "\code"
.endr
try ".byte 0xf0; add eax, ecx"
try ".byte 0xf0; div ecx"

group traps, is_extension|needs_long_mode
try "vmovaps xmm0, [wbx + 8]"
try "vmovdqa ymm0, [wbx + 16]"
try "vpaddb ymm0, ymm1, [wbx + 1]"
