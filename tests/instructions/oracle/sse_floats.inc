// These run under every rounding mode, with and without the flushing of denormal numbers.
group sse_floats, uses_floats

.macro float_forms ops:vararg
  .irp op, \ops
    try "\op xmm1, xmm2"
    try "\op xmm7, [wbx]"
    try "\op xmm7, [wbx + 8]"
  .endr
.endm

.macro integer_conversions register, size
  .irp op, cvtss2si, cvttss2si, cvtsd2si, cvttsd2si
    try "\op \register, xmm1"
    try "\op \register, [wbx]"
  .endr
  .irp op, cvtsi2ss, cvtsi2sd
    try "\op xmm1, \register"
    try "\op xmm1, \size ptr [wbx]"
  .endr
.endm

.irp type, ss, sd, ps, pd
  float_forms add\type, sub\type, mul\type, div\type, min\type, max\type, sqrt\type
  float_forms cmpeq\type, cmplt\type, cmple\type, cmpunord\type
  float_forms cmpneq\type, cmpnlt\type, cmpnle\type, cmpord\type
.endr
float_forms rcpss, rcpps, rsqrtss, rsqrtps, comiss, comisd, ucomiss, ucomisd
float_forms cvtss2sd, cvtsd2ss, cvtps2pd, cvtpd2ps, cvtdq2ps, cvtdq2pd, cvtps2dq, cvttps2dq, cvtpd2dq, cvttpd2dq
integer_conversions eax, dword
.if is_long
  integer_conversions rax, qword
.endif
.irp op, cvtps2pi, cvttps2pi, cvtpd2pi, cvttpd2pi
  try "\op mm1, xmm2"
.endr
.irp op, cvtpi2ps, cvtpi2pd
  try "\op xmm1, mm2"
  try "\op xmm1, [wbx]"
.endr
try "cvtsi2sd xmm1, wax; cvtsd2ss xmm2, xmm1"
try "stmxcsr [wbx]"
try "and eax, 0xe07f; or eax, 0x1f80; mov [wbx], eax; ldmxcsr [wbx]; stmxcsr [wbx + 4]; divsd xmm1, xmm2", AF

group sse_floats, uses_floats|is_extension
float_forms haddps, haddpd, hsubps, hsubpd, addsubps, addsubpd
.irp mode, 0, 1, 2, 3, 4, 9, 12
  .irp type, ss, sd, ps, pd
    try "round\type xmm1, xmm2, \mode"
  .endr
.endr
try "dpps xmm1, xmm2, 0x11"
try "dppd xmm1, xmm2, 0x11"
// Which of several NaNs a sum passes on depends on the CPU, so these products have none.
.irp op, dpps, dppd
  try "psrlw xmm1, 2; psrlw xmm2, 2; \op xmm1, xmm2, 0xf6"
.endr
try "roundps xmm1, [wbx], 2"
try "roundss xmm1, [wbx + 604], 2"
.if is_long
  .irp type, ps, pd
    .irp op, add\type, sub\type, mul\type, div\type, min\type, max\type, hadd\type, addsub\type
      try "v\op ymm1, ymm2, ymm3"
    .endr
    try "vsqrt\type ymm1, ymm2"
    try "vround\type ymm1, ymm2, 4"
  .endr
  .irp type, ss, sd
    .irp op, add\type, sub\type, mul\type, div\type, min\type, max\type, sqrt\type
      try "v\op xmm1, xmm2, xmm3"
    .endr
  .endr
  .set traits, traits | may_be_declined
  .irp type, sd, ps
    .irp op, fmadd132\type, fmadd213\type, fmadd231\type, fmsub213\type, fnmadd213\type, fnmsub231\type
      try "v\op xmm1, xmm2, xmm3"
    .endr
  .endr
  try "vfmaddsub213pd ymm1, ymm2, ymm3"
  try "vfmsubadd132ps ymm9, ymm10, [rbx]"
  try "vfnmadd231ss xmm9, xmm10, [rbx + 604]"
  .set traits, traits & ~may_be_declined
  try "mov dword ptr [rbx], 0x1f80; vldmxcsr [rbx]; vfmadd213ps xmm1, xmm2, xmm3"
  try "vcmpps xmm9, xmm10, [rbx], 2"
  try "vcmpsd xmm1, xmm10, xmm11, 5"
  .irp predicate, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 17, 20, 24, 29, 30
    try "vcmppd ymm1, ymm2, ymm3, \predicate"
    try "vcmpss xmm1, xmm2, xmm3, \predicate"
  .endr
  .irp op, cvtdq2ps, cvtps2dq, cvttps2dq
    try "v\op ymm1, ymm2"
  .endr
  .irp op, cvtpd2ps, cvtpd2dq, cvttpd2dq
    try "v\op xmm1, ymm2"
  .endr
  .irp op, cvtps2pd, cvtdq2pd, cvtph2ps
    try "v\op ymm1, xmm2"
  .endr
  try "vcvtps2ph xmm1, ymm2, 0"
  try "vcvtsi2ss xmm1, xmm2, rax"
  try "vcvtsi2sd xmm1, xmm2, rax"
  try "vcvtsd2ss xmm1, xmm2, xmm3"
  .irp op, ucomisd, ucomiss, comisd, comiss, rcpps, rsqrtps, sqrtps, sqrtpd, cvtph2ps, cvtps2pd, cvtdq2pd, cvtdq2ps
    try "v\op xmm1, xmm9"
    try "v\op xmm1, [rbx + 4]"
  .endr
  .irp op, cvtss2sd, cvtsd2ss, rcpss, rsqrtss, sqrtss, sqrtsd, hsubps, hsubpd, addps, mulpd, minps, divsd
    try "v\op xmm1, xmm9, [rbx + 4]"
  .endr
  .irp op, cvtss2si, cvttss2si, cvtsd2si, cvttsd2si
    try "v\op eax, xmm9"
    try "v\op rax, [rbx]"
  .endr
  .irp op, roundss, roundsd, dpps, dppd
    try "v\op xmm1, xmm2, xmm9, 9"
  .endr
  try "vdpps ymm1, ymm2, ymm9, 0x11"
  try "vcvtsi2ss xmm1, xmm2, eax"
  try "vcvtsi2sd xmm1, xmm2, dword ptr [rbx]"
  .irp mode, 1, 2, 3, 4
    try "vcvtps2ph [rbx], xmm2, \mode"
  .endr
.endif
