group arithmetic

.macro binary_forms op, undefined, size, a, c, d
  try "\op \a, \c", \undefined
  try "\op \d, \d", \undefined
  try "\op \size ptr [wbx], \c", \undefined
  try "\op \d, \size ptr [wbx + 3]", \undefined
  try "\op \a, 0x7f", \undefined
  try "\op \d, -128", \undefined
  try "\op \c, 0", \undefined
  try "\op \size ptr [wbx + 1], -1", \undefined
.endm

.macro arithmetic_rows size, bits, a, c, d
  .irp op, add, adc, sub, sbb, cmp
    binary_forms \op, 0, \size, \a, \c, \d
  .endr
  .irp op, and, or, xor, test
    binary_forms \op, AF, \size, \a, \c, \d
  .endr
  .irp op, inc, dec, neg, not
    try "\op \a"
    try "\op \size ptr [wbx]"
    try "lock \op \size ptr [wbx]"
  .endr
  .irp op, add, adc, sub, sbb
    try "lock \op \size ptr [wbx], \c"
    try "lock \op \size ptr [wbx], 5"
    try "\op \a, \c; adc \d, \a; sbb \c, \d"
  .endr
  .irp op, and, or, xor
    try "lock \op \size ptr [wbx], \c", AF
  .endr
  .irp op, mul, imul
    try "\op \c", SF|ZF|AF|PF
    try "\op \d", SF|ZF|AF|PF
    try "\op \size ptr [wbx]", SF|ZF|AF|PF
  .endr
  .irp op, div, idiv
    try "\op \c", all_flags
    try "\op \d", all_flags
    try "\op \size ptr [wbx]", all_flags
    try "mov edx, 0; mov ah, 0; \op \c", all_flags
  .endr
.endm
for_all_sizes arithmetic_rows

.macro wide_arithmetic_rows size, bits, a, c, d
  try "add \a, 0x1234"
  try "sbb \a, -0x1234"
  try "adc \size ptr [wbx], -0x1234"
  try "imul \a, \c", SF|ZF|AF|PF
  try "imul \d, [wbx]", SF|ZF|AF|PF
  try "imul \a, \c, -3", SF|ZF|AF|PF
  try "imul \a, [wbx], 0x1234", SF|ZF|AF|PF
  try "lea \a, [wcx + 4 * wdx - 9]"
  try "lea \a, [8 * wdx + 0x7fffffff]"
  try "lea \a, [ecx + edx + 1]"
.endm
for_wide_sizes wide_arithmetic_rows

try "add ah, cl"
try "sbb dl, ch"
try "neg dh"
try "mul ah", SF|ZF|AF|PF
try "div ch", all_flags
try "cbw; idiv cl", all_flags
try "cwd; idiv cx", all_flags
try "cdq; idiv ecx", all_flags
try "mov eax, 0x80000000; cdq; or ecx, -2; idiv ecx", all_flags
try "mov ax, 0xff80; or cl, -2; idiv cl", all_flags
try "or edx, -1; idiv ecx", all_flags
.if is_long
  try "cqo; idiv rcx", all_flags
  try "mov rax, 1 << 63; cqo; or rcx, -2; idiv rcx", all_flags
  try "or rdx, -1; idiv rcx", all_flags
  try "add sil, r9b"
  try "div sil", all_flags
  try "sub r8d, r15d"
  try "imul r10, r11", SF|ZF|AF|PF
.else
  try "daa", OF
  try "das", OF
  try "aaa", OF|SF|ZF|PF
  try "aas", OF|SF|ZF|PF
  try "add al, cl; daa", OF
  try "sub al, cl; das", OF
  .irp base, 10, 16, 7, 0
    try "aam \base", OF|AF|CF
    try "aad \base", OF|AF|CF
  .endr
.endif

group arithmetic, is_extension|needs_long_mode
.macro extended_arithmetic_rows a, c, d
  try "adcx \a, \c"
  try "adox \a, [wbx]"
  try "adcx \a, \c; adox \d, \a; adcx \c, \d"
  try "mulx \a, \c, [wbx]"
  try "mulx \a, \a, \c"
.endm
extended_arithmetic_rows eax, ecx, edx
group arithmetic, is_extension
try "crc32 eax, cl"
try "crc32 eax, cx"
try "crc32 eax, dword ptr [wbx]"
.if is_long
  extended_arithmetic_rows rax, rcx, rdx
  try "crc32 rax, rcx"
  try "crc32 rax, cl"
.endif
