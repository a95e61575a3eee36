/* Takes the CPU from a Multiboot loader to 64-bit mode, and runs pieces of code until they raise something. */
  .intel_syntax noprefix
  .text
  .code32
header:
  .long 0x1badb002, 0x10000, -(0x1badb002 + 0x10000), header, header, 0, _end, _start

  .globl _start
_start:
  mov dword ptr [top_table], offset upper_table + 7
  mov dword ptr [upper_table], offset middle_table + 7
  mov dword ptr [middle_table], 0x87
  mov eax, offset top_table
  mov cr3, eax
  mov eax, 0x6a0
  mov cr4, eax
  mov ecx, 0xc0000080
  mov eax, 0x901
  xor edx, edx
  wrmsr
  mov eax, 0x80010033
  mov cr0, eax
  lgdt [gdt_pointer]
  ljmp 8, offset wide

  .code64
wide:
  mov eax, 0x10
  mov ss, eax
  mov ds, eax
  mov es, eax
  mov rsp, offset main_stack
  call main

/* attempt(code, cs, ss, flags) */
  .globl attempt, stubs, call_entry
attempt:
  push rbx
  push rbp
  mov [resumed_stack], rsp
  push rdx
  push offset case_stack
  push rcx
  push rsi
  push rdi
  xor eax, eax
  xor ebx, ebx
  xor ecx, ecx
  xor edx, edx
  iretq

call_entry:
  mov rax, r11
  mov rdx, rcx
  mov rbx, rsp
  int 0x40

  .balign 16
stubs:
  .set vector, 0
  .rept 0x50
  .balign 16
  .if vector != 8 && (vector < 10 || vector > 14)
  push 0
  .endif
  push vector
  jmp caught
  .set vector, vector + 1
  .endr

/* The first line of `outcome` is what the CPU has pushed. */
caught:
  mov [outcome + 56], rax
  mov [outcome + 64], rbx
  mov [outcome + 72], rdx
  mov [outcome + 80], rsp
  mov [outcome + 88], ss
  pushfq
  pop [outcome + 96]
  cli
  cld
  mov rsi, rsp
  mov edi, offset outcome
  mov ecx, 7
  rep movsq
  mov rsp, [resumed_stack]
  pop rbp
  pop rbx
  ret

  .data
gdt_pointer:
  .word 0x7f
  .quad gdt

  .bss
  .balign 16
  .skip 4096
main_stack:
  .skip 4096
case_stack:
resumed_stack:
  .skip 8

  .section .note.GNU-stack, "", @progbits
