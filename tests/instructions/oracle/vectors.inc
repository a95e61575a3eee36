// Integer vectors, and whatever else only moves bits about. bx + 8 is not aligned.

.macro sse_forms ops:vararg
  .irp op, \ops
    try "\op xmm1, xmm2"
    try "\op xmm3, xmm3"
    try "\op xmm7, [wbx]"
    try "\op xmm7, [wbx + 8]"
  .endr
.endm

.macro sse_immediate_forms ops:vararg
  .irp op, \ops
    .irp immediate, 0, 1, 0x0b, 0x11, 0x1b, 0xe6
      try "\op xmm1, xmm2, \immediate"
    .endr
    try "\op xmm1, [wbx], 0x4d"
    try "\op xmm1, [wbx + 8], 0x4d"
  .endr
.endm

.macro mmx_forms ops:vararg
  .irp op, \ops
    try "\op mm1, mm2"
    try "\op mm7, [wbx]"
  .endr
.endm

// 32-bit code has no AVX in the engine, so a few rows elsewhere show that it is declined.
.macro avx_forms ops:vararg
  .if is_long
    .irp op, \ops
      try "v\op xmm1, xmm2, xmm11"
      try "v\op ymm9, ymm2, [rbx]"
    .endr
  .endif
.endm

.macro avx_unary_forms ops:vararg
  .if is_long
    .irp op, \ops
      try "v\op xmm1, xmm12"
      try "v\op ymm9, [rbx]"
    .endr
  .endif
.endm

.macro for_mmx_operations forms
  \forms paddb, paddw, paddd, paddq, paddsb, paddsw, paddusb, paddusw, pavgb, pavgw
  \forms psubb, psubw, psubd, psubq, psubsb, psubsw, psubusb, psubusw, psadbw
  \forms pmullw, pmulhw, pmulhuw, pmuludq, pmaddwd, pand, pandn, por, pxor
  \forms pcmpeqb, pcmpeqw, pcmpeqd, pcmpgtb, pcmpgtw, pcmpgtd, pminub, pmaxub, pminsw, pmaxsw
  \forms packsswb, packssdw, packuswb, punpcklbw, punpcklwd, punpckldq, punpckhbw, punpckhwd, punpckhdq
.endm

.macro for_sse2_operations forms
  for_mmx_operations \forms
  \forms punpcklqdq, punpckhqdq, unpcklps, unpckhps, unpcklpd, unpckhpd
  \forms andps, andpd, andnps, andnpd, orps, orpd, xorps, xorpd
.endm

.macro for_ssse3_operations forms
  \forms pshufb, phaddw, phaddd, phaddsw, phsubw, phsubd, phsubsw, pmaddubsw, pmulhrsw, psignb, psignw, psignd
.endm

.macro for_sse4_operations forms
  \forms pminsb, pminsd, pminuw, pminud, pmaxsb, pmaxsd, pmaxuw, pmaxud
  \forms pmulld, pmuldq, pcmpeqq, pcmpgtq, packusdw
.endm

group sse2
for_sse2_operations sse_forms
sse_forms movdqa, movdqu, movaps, movups, movapd, movupd, movss, movsd, movq
sse_immediate_forms pshufd, pshuflw, pshufhw, shufps, shufpd
.irp op, psllw, pslld, psllq, psrlw, psrld, psrlq, psraw, psrad
  sse_forms \op
  mmx_forms \op
  try "movzx ecx, cl; movd xmm2, ecx; \op xmm1, xmm2"
  .irp count, 0, 1, 15, 16, 31, 32, 63, 64, 255
    try "\op xmm1, \count"
    try "\op mm1, \count"
  .endr
.endr
.irp count, 0, 1, 4, 7, 8, 9, 12, 15, 16, 200
  try "pslldq xmm1, \count"
  try "psrldq xmm1, \count"
.endr
.irp op, movdqa, movdqu, movaps, movups, movss, movsd, movq, movd, movlps, movhps, movlpd, movhpd, movntdq
  try "\op [wbx], xmm1"
.endr
.irp op, movdqu, movups, movd, movlps, movhps, movlpd, movhpd
  try "\op xmm1, [wbx + 1]"
.endr
.irp op, pmovmskb, movmskps, movmskpd, movd
  try "\op eax, xmm1"
.endr
.irp lane, 0, 3, 4, 7, 13
  try "pextrw eax, xmm1, \lane"
  try "pinsrw xmm1, eax, \lane"
  try "pinsrw xmm1, [wbx], \lane"
  try "pextrw eax, mm1, \lane"
  try "pinsrw mm1, eax, \lane"
.endr
.irp op, movss, movsd, movq, movaps, movups, movapd, movupd, movdqa, movdqu
  try "{store} \op xmm1, xmm2"
.endr
try "movd xmm1, eax"
try "movhlps xmm1, xmm2"
try "movlhps xmm1, xmm2"
try "mov wdi, wbx; maskmovdqu xmm1, xmm2"
.if is_long
  try "movq xmm9, rax"
  try "movq r8, xmm15"
  try "movq mm1, rax"
  try "movq rax, mm1"
  try "paddw xmm8, xmm15"
.endif

for_mmx_operations mmx_forms
mmx_forms movq
try "movq [wbx], mm1"
try "movntq [wbx], mm1"
try "movd mm1, eax"
try "movd eax, mm1"
try "pshufw mm1, mm2, 0x1b"
try "pmovmskb eax, mm1"
try "movq2dq xmm1, mm2"
try "movdq2q mm1, xmm2"
try "mov wdi, wbx; maskmovq mm1, mm2"
try "paddb mm1, mm2; emms"

group sse4, is_extension
for_ssse3_operations sse_forms
for_ssse3_operations mmx_forms
for_sse4_operations sse_forms
sse_forms pabsb, pabsw, pabsd, ptest, phminposuw, pblendvb, blendvps, blendvpd, movddup, movshdup, movsldup
sse_forms aesenc, aesenclast, aesdec, aesdeclast, aesimc
mmx_forms pabsb, pabsw, pabsd
sse_immediate_forms palignr, pblendw, blendps, blendpd, insertps, mpsadbw, pclmulqdq
sse_immediate_forms aeskeygenassist, pcmpistri, pcmpistrm, pcmpestri, pcmpestrm
// Few different characters and short lengths make matches likely.
.irp op, pcmpistri, pcmpistrm, pcmpestri, pcmpestrm
  .irp control, 0x00, 0x41, 0x04, 0x16, 0x47, 0x35, 0x08, 0x1a, 0x79, 0x0c, 0x4d, 0x7c, 0x2e
    try "movsx eax, al; sar eax, 4; sar edx, 27; \op xmm1, xmm2, \control"
    try "psrlw xmm1, 14; psrlw xmm2, 14; packuswb xmm1, xmm1; packuswb xmm2, xmm1; and eax, 3; \op xmm1, xmm2, \control"
  .endr
.endr
.if is_long
  try "pcmpestriq xmm1, xmm2, 0x08"
.endif
.irp sizes, bw, bd, bq, wd, wq, dq
  sse_forms pmovsx\sizes, pmovzx\sizes
  avx_unary_forms pmovsx\sizes, pmovzx\sizes
.endr
.irp lane, 0, 1, 3, 9, 18
  try "palignr mm1, mm2, \lane"
  .irp op, pextrb, pextrd, extractps
    try "\op eax, xmm1, \lane"
    try "\op [wbx], xmm1, \lane"
  .endr
  try "pextrw [wbx], xmm1, \lane"
  try "pinsrb xmm1, eax, \lane"
  try "pinsrd xmm1, [wbx], \lane"
  .if is_long
    try "pextrq rax, xmm1, \lane"
    try "pinsrq xmm1, rax, \lane"
  .endif
.endr
try "lddqu xmm1, [wbx + 1]"
try "movntdqa xmm1, [wbx]"

group avx2, is_extension|may_be_declined
try "vpaddb xmm1, xmm2, xmm3"
try "vmovdqu [wbx], xmm3"
try "sha1msg1 xmm1, xmm2"
.if is_long
  try "vpternlogd ymm1, ymm2, ymm3, 0x96"
  try "kmovw k1, eax; kmovw ecx, k1"
  try "vaesenc ymm1, ymm2, ymm3"
.endif

group avx2, is_extension
.if is_long
  for_sse2_operations avx_forms
  for_ssse3_operations avx_forms
  for_sse4_operations avx_forms
  avx_forms psllvd, psllvq, psrlvd, psrlvq, psravd, permilps, permilpd
  avx_unary_forms movdqa, movdqu, movups, pabsb, pabsw, pabsd, ptest, testps, testpd, movddup, movshdup
  avx_unary_forms pbroadcastb, pbroadcastw, pbroadcastd, pbroadcastq, broadcastss
  .irp op, psllw, pslld, psllq, psrlw, psrld, psrlq, psraw, psrad
    try "v\op ymm1, ymm2, xmm3"
    try "v\op ymm1, ymm2, 5"
  .endr
  .irp immediate, 0, 5, 0x13, 0x31, 0x8d
    .irp op, palignr, pblendw, pblendd, blendps, blendpd, shufps, shufpd, perm2i128, perm2f128
      try "v\op ymm1, ymm2, ymm3, \immediate"
    .endr
    .irp op, pshufd, pshuflw, pshufhw, permq, permpd, permilps, permilpd, pslldq, psrldq
      try "v\op ymm1, ymm2, \immediate"
    .endr
    try "vinserti128 ymm1, ymm2, xmm3, \immediate"
    try "vextracti128 xmm1, ymm2, \immediate"
  .endr
  .irp op, pblendvb, blendvps, blendvpd
    try "v\op ymm1, ymm2, ymm3, ymm4"
  .endr
  .irp op, pmovmskb, movmskps, movmskpd
    try "v\op eax, ymm1"
  .endr
  .irp op, pmaskmovd, pmaskmovq, maskmovps
    try "v\op ymm1, ymm2, [rbx]"
    try "v\op [rbx], ymm2, ymm1"
  .endr
  try "vpermd ymm1, ymm2, ymm3"
  try "vpermps ymm1, ymm2, ymm3"
  try "vbroadcasti128 ymm1, [rbx]"
  try "vmovdqu [rbx + 1], ymm1"
  try "vmovd xmm1, eax"
  try "vmovq rax, xmm1"
  try "vpsrld ymm2, ymm2, 29; vpgatherdd ymm1, [rbx + 4 * ymm2], ymm3"
  try "vzeroupper"
  try "vzeroall"

  // The other forms, to which compilers turn every SSE instruction.
  .irp op, movaps, movapd, movupd, movsldup
    avx_unary_forms \op
  .endr
  .irp op, movdqa, movdqu, movaps, movapd, movups, movupd
    try "{store} v\op xmm1, xmm9"
    try "{store} v\op ymm1, ymm9"
    try "v\op [rbx], ymm9"
    try "v\op [rbx + 16], ymm9"
    try "v\op xmm1, [rbx + 8]"
  .endr
  .irp op, movss, movsd
    try "v\op xmm1, xmm2, xmm9"
    try "{store} v\op xmm1, xmm2, xmm9"
    try "v\op xmm1, [rbx]"
    try "v\op [rbx], xmm9"
  .endr
  .irp op, movlps, movhps, movlpd, movhpd
    try "v\op xmm1, xmm2, [rbx]"
    try "v\op [rbx], xmm9"
  .endr
  .irp op, movhlps, movlhps, aesenc, aesenclast, aesdec, aesdeclast
    try "v\op xmm1, xmm2, xmm9"
  .endr
  .irp op, movq, phminposuw, aesimc, maskmovdqu
    try "mov rdi, rbx; v\op xmm1, xmm9"
  .endr
  .irp op, movd, movq
    try "v\op xmm1, [rbx]"
    try "v\op [rbx], xmm1"
  .endr
  .irp op, movntdq, movntps, movntpd
    try "v\op [rbx], ymm1"
  .endr
  .irp op, lddqu, movntdqa, broadcastsd, broadcastf128
    try "v\op ymm1, [rbx]"
  .endr
  .irp op, pbroadcastb, pbroadcastw, pbroadcastd, pbroadcastq, broadcastss, broadcastsd
    try "v\op ymm1, xmm9"
  .endr
  .irp op, pextrb, pextrw, pextrd, extractps
    try "v\op eax, xmm9, 3"
    try "v\op [rbx], xmm9, 2"
  .endr
  .irp op, pinsrb, pinsrw, pinsrd
    try "v\op xmm1, xmm9, eax, 3"
    try "v\op xmm1, xmm9, [rbx], 2"
  .endr
  .irp op, insertps, mpsadbw, pclmulqdq, palignr, pblendw, pblendd, blendps, blendpd, shufps, shufpd
    try "v\op xmm1, xmm2, xmm9, 0x5d"
    try "v\op xmm1, xmm2, [rbx + 4], 0x11"
  .endr
  .irp op, pshufd, pshuflw, pshufhw, permilps, permilpd, aeskeygenassist, pcmpistri, pcmpestrm
    try "v\op xmm1, [rbx + 4], 0x4d"
  .endr
  .irp op, pblendvb, blendvps, blendvpd
    try "v\op xmm1, xmm2, [rbx], xmm9"
  .endr
  .irp op, pmaskmovd, pmaskmovq, maskmovps, maskmovpd
    try "v\op xmm1, xmm2, [rbx]"
    try "v\op [rbx], xmm2, xmm1"
    // Lanes that are masked out may lie beyond the end of the page.
    try "vmovq xmm2, xmm2; v\op ymm1, ymm2, [rbx + 600]"
    try "vmovq xmm2, xmm2; v\op [rbx + 600], ymm2, ymm1"
  .endr
  .macro gather op, shift, bits, data, index
    try "v\shift ymm2, ymm2, \bits - 3; v\op \data\()1, [rbx + 4 * \index\()2 + 16], \data\()3"
  .endm
  .irp form, "pgatherdd, psrad, 32, xmm, xmm", "gatherdps, psrad, 32, ymm, ymm", "pgatherdq, psrad, 32, ymm, xmm", "gatherdpd, psrad, 32, xmm, xmm", "pgatherqd, psrlq, 64, xmm, ymm", "gatherqps, psrlq, 64, xmm, xmm", "pgatherqq, psrlq, 64, ymm, ymm", "gatherqpd, psrlq, 64, xmm, xmm"
    gather \form
  .endr
  try "vpxor xmm3, xmm3, xmm3; vpgatherdd ymm1, [rbx + 8 * ymm2], ymm3"
  try "vmpsadbw ymm1, ymm2, ymm3, 0x2e"
  try "vinsertf128 ymm1, ymm2, [rbx], 1"
  try "vextractf128 [rbx], ymm2, 1"
  try "vpextrq rax, xmm9, 1"
  try "vpinsrq xmm1, xmm9, rax, 1"
  try "{store} vmovq xmm1, xmm9"
  try "vmovd eax, xmm9"
  try "vmovq xmm9, rax"
  try "vpmovmskb eax, xmm9"
  try "vpsrldq xmm1, xmm9, 3"
  try "vpsrad xmm1, xmm9, 3"
  try "vpsllq xmm1, xmm9, [rbx]"
  try "vstmxcsr [rbx]"
  try "and eax, 0xe040; or eax, 0x1f80; mov [rbx], eax; vldmxcsr [rbx]", AF
.endif
