// Flags are worked out from the operation that set them, so each reader is tried after each setter.
group conditions

.macro read_condition code, opposite, needs, place, undefined
  .if ((\needs) & (\undefined)) == 0
    set\code byte ptr [wbx + \place]
    set\opposite byte ptr [wbx + \place + 1]
    cmov\code esi, edi
    lea edi, [wdi + wsi + 1]
  .endif
.endm

.macro jump_on_condition code, opposite, needs, place, undefined
  .if ((\needs) & (\undefined)) == 0
    j\code 1f
    mov byte ptr [wbx + \place], 1
1:  j\opposite 1f
    mov byte ptr [wbx + \place + 1], 1
1:
  .endif
.endm

.macro for_conditions reader, undefined
  \reader o, no, OF, 0, \undefined
  \reader b, ae, CF, 2, \undefined
  \reader e, ne, ZF, 4, \undefined
  \reader be, a, CF|ZF, 6, \undefined
  \reader s, ns, SF, 8, \undefined
  \reader p, np, PF, 10, \undefined
  \reader l, ge, SF|OF, 12, \undefined
  \reader le, g, ZF|SF|OF, 14, \undefined
.endm

.macro after setter, undefined=0
  try "\setter; for_conditions read_condition, \undefined", \undefined
  try "\setter; for_conditions jump_on_condition, \undefined", \undefined
  .if ((\undefined) & CF) == 0
    try "\setter; adc esi, edi"
    try "\setter; jmp 1f; 1: inc esi"
  .endif
.endm

.macro setter_rows size, bits, a, c, d
  .irp op, add, adc, sub, sbb, cmp
    after "\op \a, \c"
  .endr
  after "cmp \a, 0"
  after "cmp \a, -1"
  after "test \a, \a", AF
  after "xor \a, \c", AF
  .irp op, inc, dec, neg
    after "\op \a"
  .endr
  .irp op, shl, shr, sar
    after "\op \a, 1", AF
    after "\op \a, 3", OF|AF
  .endr
  .irp op, rol, ror, rcl, rcr
    after "\op \a, 1"
  .endr
  after "and ecx, 1; cmp esi, edi; shl \a, cl", AF
  after "mul \c", SF|ZF|AF|PF
  after "imul \c", SF|ZF|AF|PF
  after "xadd \a, \c"
  after "cmpxchg \c, \d"
.endm
for_all_sizes setter_rows

after "nop"
after "sahf"
after "bt eax, ecx", OF|SF|AF|PF
after "bsf eax, ecx", CF|OF|SF|AF|PF
after "shld eax, ecx, 1", AF
.irp op, stc, clc, cmc
  after "cmp eax, ecx; \op"
.endr

.macro conditional_move_rows size, bits, a, c, d
  .irp code, o, no, b, ae, e, ne, be, a, s, ns, p, np, l, ge, le, g
    try "cmov\code \a, \c"
    try "cmp esi, edi; cmov\code \a, [wbx]"
  .endr
.endm
for_wide_sizes conditional_move_rows

.irp op, loop, loope, loopne, jecxz
  try "\op 1f; not eax; 1:"
.endr
.if is_long
  try "jrcxz 1f; not eax; 1:"
  try "addr32 loop 1f; not eax; 1:"
.else
  try "jcxz 1f; not eax; 1:"
  .irp op, loop, loope, loopne
    try "addr16 \op 1f; not eax; 1:"
  .endr
.endif
try "and ecx, 7; inc ecx; 1: adc eax, edx; loop 1b"

try "lahf"
try "add ecx, edx; lahf"
try "pushf"
try "std; sub cl, dl; pushf"
try "pushfw"
try "and eax, 0x200cd5; push wax; popf; pushf"
try "and eax, 0xcd5; push ax; popfw; pushf"
try "cld"

group conditions, uses_floats
after "ucomisd xmm0, xmm1"
after "comiss xmm0, xmm1"

group conditions, is_extension|needs_long_mode
after "popcnt eax, ecx"
after "tzcnt eax, ecx", OF|SF|AF|PF
after "andn eax, ecx, edx", AF|PF
after "blsr eax, ecx", AF|PF
after "adox eax, ecx"
after "ptest xmm0, xmm1"
