// These run under every precision and rounding, and now and then with a stack that is full or empty.
.set x87, uses_floats|uses_x87

group x87, x87
.irp op, add, sub, subr, mul, div, divr
  try "f\op st, st(1)"
  try "f\op st(2), st"
  try "f\op dword ptr [wbx]"
  try "f\op qword ptr [wbx]"
  try "fi\op word ptr [wbx]"
  try "fi\op dword ptr [wbx]"
.endr
.irp op, faddp, fsubp, fsubrp, fmulp, fdivp, fdivrp
  try "\op st(1), st"
.endr
.irp op, fld, fst, fstp
  try "\op st(0)"
  try "\op st(2)"
  try "\op dword ptr [wbx]"
  try "\op qword ptr [wbx]"
.endr
.irp op, fild, fist, fistp, fisttp
  try "\op word ptr [wbx]"
  try "\op dword ptr [wbx]"
.endr
.irp op, fild, fistp, fisttp
  try "\op qword ptr [wbx]"
.endr
try "fld tbyte ptr [wbx]"
try "fstp tbyte ptr [wbx]"
.irp op, fld1, fldl2t, fldl2e, fldpi, fldlg2, fldln2, fldz, fchs, fabs, fsqrt, frndint, fscale, fxtract
  try "\op"
.endr
.irp op, f2xm1, fyl2x, fyl2xp1, fpatan, fsin, fcos, fsincos, fptan, fincstp, fdecstp, fnop, fwait, fnclex
  try "\op"
.endr
.irp op, fxch, ffree, ffreep
  try "\op st(1)"
.endr
.irp op, fcomi, fcomip, fucomi, fucomip
  try "\op st, st(1)"
.endr
.irp code, b, e, be, u, nb, ne, nbe, nu
  try "fcmov\code st, st(1)"
.endr
try "fnstcw [wbx]"
try "or eax, 0x23f; mov [wbx], eax; fldcw [wbx]; fnstcw [wbx + 4]; fdiv st, st(1)", AF
try "fld qword ptr [wbx]; fmul st, st(1); fadd dword ptr [wbx + 8]; fxch; fstp qword ptr [wbx + 16]"

group x87, x87|sets_x87_codes
.irp op, fcom, fcomp
  try "\op st(1)"
  try "\op dword ptr [wbx]"
  try "\op qword ptr [wbx]"
.endr
.irp op, ficom, ficomp
  try "\op word ptr [wbx]"
  try "\op dword ptr [wbx]"
.endr
.irp op, fcompp, fucom, fucomp, fucompp, ftst
  try "\op"
.endr
try "fucom; fnstsw ax; and eax, 0x7d00; sahf"
// Without a quotient, only C2 is defined.
try "fprem; fnstsw ax; and eax, 0x400; fxam", AF
try "fprem1; fnstsw ax; and eax, 0x400; fxam", AF
.irp op, fprem, fprem1
  try "fninit; or word ptr [wbx], 1; fild word ptr [wbx]; fild dword ptr [wbx + 4]; \op", AF
.endr

group x87, x87|sets_x87_codes|sets_x87_sign
try "fxam"
try "fninit"
try "fnstsw ax"
try "fnstsw [wbx]"

// The engine keeps no record of the last x87 instruction, and the mask of mxcsr depends on the CPU.
.macro clear offsets:vararg
  .irp offset, \offsets
    mov dword ptr [wbx + \offset], 0
  .endr
.endm
.macro mask_exceptions status
  or word ptr [wbx], 0x23f
  and word ptr [wbx + \status], 0x7f00
.endm
try "fxsave [wbx]; mov word ptr [wbx + 6], 0; clear 8, 12, 16, 20, 28"
try "mask_exceptions 2; and dword ptr [wbx + 24], 0xffff; or dword ptr [wbx + 24], 0x1f80; fxrstor [wbx]", AF
try "fnstenv [wbx]; clear 12, 16, 20, 24"
try "fnsave [wbx]; clear 12, 16, 20, 24"
try "mask_exceptions 4; fldenv [wbx]", AF
try "mask_exceptions 4; frstor [wbx]", AF

group x87, x87|is_extension|may_be_declined
try "fbld [wbx]"
try "fbstp [wbx]"
