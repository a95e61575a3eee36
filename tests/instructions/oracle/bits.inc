group shifts

.macro shift_forms op, undefined, size, bits, a
  .irp count, 0, 1, 2, 7, 8, 9, 16, 17, 31, 32, 33, 63
    try "\op \a, \count", \undefined, \count, \bits
  .endr
  try "\op \size ptr [wbx], 1", \undefined, 1, \bits
  try "\op \size ptr [wbx], 5", \undefined, 5, \bits
  try "\op \a, cl", \undefined, count_in_cl, \bits
  try "\op \size ptr [wbx], cl", \undefined, count_in_cl, \bits
  try "cmp esi, edi; \op \a, cl", \undefined, count_in_cl, \bits
  try "stc; inc esi; \op \a, cl", \undefined, count_in_cl, \bits
.endm

.macro shift_rows size, bits, a, c, d
  shift_forms shl, OF|AF|CF, \size, \bits, \a
  shift_forms shr, OF|AF|CF, \size, \bits, \a
  shift_forms sar, OF|AF, \size, \bits, \a
  .irp op, rol, ror, rcl, rcr
    shift_forms \op, OF, \size, \bits, \d
  .endr
  try "shl \c, cl", OF|AF|CF, count_in_cl, \bits
.endm
for_all_sizes shift_rows

.macro double_shift_rows size, bits, a, c, d
  .irp op, shld, shrd
    .irp count, 0, 1, 5, 15, 16, 31, 32, 33, 63
      // A count beyond the operand's size leaves even the result undefined.
      .if \bits > 16 || (\count & 31) <= 16
        try "\op \a, \d, \count", OF|AF, \count, \bits
        try "\op \size ptr [wbx], \d, \count", OF|AF, \count, \bits
      .endif
    .endr
    .if \bits > 16
      try "\op \a, \d, cl", OF|AF, count_in_cl, \bits
      try "\op \a, \a, cl", OF|AF, count_in_cl, \bits
      try "\op \size ptr [wbx], \d, cl", OF|AF, count_in_cl, \bits
    .else
      try "test cl, 16; cmovnz ecx, ebx; \op \a, \d, cl", OF|AF
    .endif
  .endr
.endm
for_wide_sizes double_shift_rows

group bits

.macro bit_rows size, bits, a, c, d
  .irp op, bt, bts, btr, btc
    try "\op \a, \c", OF|SF|AF|PF
    try "\op \a, \a", OF|SF|AF|PF
    try "\op \a, 5", OF|SF|AF|PF
    try "\op \a, 77", OF|SF|AF|PF
    try "\op \size ptr [wbx], 45", OF|SF|AF|PF
    try "movsx \c, cl; \op \size ptr [wbx], \c", OF|SF|AF|PF
  .endr
  try "movsx \c, cl; lock bts \size ptr [wbx], \c", OF|SF|AF|PF
  try "lock btr \size ptr [wbx], 3", OF|SF|AF|PF
  .irp op, bsf, bsr
    try "\op \a, \c", CF|OF|SF|AF|PF
    try "\op \a, [wbx]", CF|OF|SF|AF|PF
  .endr
.endm
for_wide_sizes bit_rows
try "bswap ecx"
.if is_long
  try "bswap r9"
.endif

group bits, is_extension|needs_long_mode

.macro count_rows size, bits, a, c, d
  try "popcnt \a, \c"
  try "popcnt \a, [wbx]"
  .irp op, tzcnt, lzcnt
    try "\op \a, \c", OF|SF|AF|PF
    try "\op \a, [wbx]", OF|SF|AF|PF
  .endr
  try "movbe \a, [wbx]"
  try "movbe [wbx], \a"
  .if \bits > 16
    try "andn \a, \c, \d", AF|PF
    try "bextr \a, \c, \d", AF|SF|PF
    try "and edx, 0x3f3f; bextr \a, \c, \d", AF|SF|PF
    try "bzhi \a, \c, \d", AF|PF
    try "rorx \a, \c, 13"
    .irp op, blsi, blsmsk, blsr
      try "\op \a, \c", AF|PF
    .endr
    .irp op, sarx, shlx, shrx, pdep, pext
      try "\op \a, \c, \d"
    .endr
  .endif
.endm
for_wide_sizes count_rows
