/* A guest without an operating system. It prints what each system instruction and device does. */
#include <stddef.h>
#include <stdint.h>

#define TABLE __attribute__((aligned(4096)))
enum { present = 1, writable = 2, user = 4, large = 0x80, global = 0x100, all = present | writable | user };
static const uint64_t no_execute = 1UL << 63;

uint64_t top_table[512] TABLE, upper_table[512] TABLE, middle_table[512] TABLE, device_table[512] TABLE;
uint64_t pages[512] TABLE; /* from 0x400000 on */
uint64_t other_top[512] TABLE, other_upper[512] TABLE, other_middle[512] TABLE, other_pages[512] TABLE;
uint64_t first_frame[512] TABLE, second_frame[512] TABLE, kernel_stack[512] TABLE, special_stack[512] TABLE;
uint64_t gdt[16] = {
    0,
    0x00af9b000000ffff, /* 0x08: the kernel's code */
    0x00cf93000000ffff, /* 0x10: and data */
    0x00cff3000000ffff, /* 0x18: a user's data */
    0x00affb000000ffff, /* 0x20: and code */
    0x1240f23456780123, /* 0x28: data with a base, not yet accessed */
    0x00cf73000000ffff, /* 0x30: absent */
    0x00aff9000000ffff, /* 0x38: code that cannot be read */
                        /* 0x40: the task; 0x50: the LDT */
};
uint64_t ldt[2] = {0, 0x0040f3abcdef0fff}, idt[2 * 0x50], scratch[4], outcome[13];
struct __attribute__((packed)) {
  uint32_t unused;
  uint64_t stacks[4], special[8];
  uint16_t reserved, bitmap_offset;
  uint8_t bitmap[18];
} task;
extern char stubs[], call_entry[];
void attempt(const void* code, long cs, long ss, long flags);

static void out(uint16_t port, uint8_t byte) { __asm__ volatile("out dx, al" : : "d"(port), "a"(byte)); }

static void print(const char* text) {
  while (*text) out(0x3f8, *text++);
}

static void print_number(uint64_t number) {
  if (number >> 4) print_number(number >> 4);
  out(0x3f8, "0123456789abcdef"[number & 15]);
}

static void show(const char* name, uint64_t number) {
  print(name);
  print_number(number);
}

static void run(const char* text, const void* code, int ring) {
  static const char* const names[] = {"\n  vector ", " error ",   " rip ",       " cs ",  " flags ",
                                      " rsp ",       " ss ",      " rax ",       " rbx ", " rdx ",
                                      " frame ",     " then ss ", " then flags "};
  attempt(code, ring ? 0x23 : 8, ring ? 0x1b : 0x10, 2);
  /* The resume flag is not modelled. */
  outcome[4] &= ~0x10000UL;
  /* QEMU 7.2 doubles the number of a gate in an error code, and calls a page with a reserved bit absent. */
  if (outcome[0] == 14 && (outcome[1] & 8)) outcome[1] |= 1;
  if (outcome[0] != 14 && (outcome[1] & 2)) outcome[1] = 2;
  show("ring ", ring);
  print(": ");
  print(text);
  for (int i = 0; i < 13; ++i) show(names[i], outcome[i]);
  uint64_t address = 0;
  __asm__ volatile("mov %0, cr2" : "=r"(address));
  show(" cr2 ", address);
  print("\n");
}

#define IN_RING(ring, text)                                                                                  \
  ({                                                                                                         \
    const void* code;                                                                                        \
    __asm__ volatile("lea %0, [rip + 9f]; .pushsection .text.cases; 9: " text "; int 0x40; .popsection"      \
                     : "=r"(code));                                                                          \
    run(text, code, ring);                                                                                   \
  })
#define KERNEL(text) IN_RING(0, text)
#define USER(text) IN_RING(3, text)
#define BOTH(text) (KERNEL(text), USER(text))

static void set_gate(size_t vector, uint64_t attributes) {
  const uint64_t stub = (uint64_t)stubs + 16 * vector;
  idt[2 * vector] = (stub & 0xffff) | 8 << 16 | attributes << 32 | stub >> 16 << 48;
}

static uint64_t system_descriptor(const void* base, uint64_t size, uint64_t type) {
  return (size - 1) | (uint64_t)base << 16 | (0x80 | type) << 40;
}

static void set_up(void) {
  upper_table[3] = (uint64_t)device_table | all;
  for (uint64_t i = 502; i < 504; ++i)
    device_table[i] = (0xc0000000 + (i << 21)) | present | writable | large;
  middle_table[2] = (uint64_t)pages | all;
  other_top[0] = (uint64_t)other_upper | all;
  other_upper[0] = (uint64_t)other_middle | all;
  other_middle[0] = all | large;
  other_middle[2] = (uint64_t)other_pages | all;
  for (int vector = 0; vector < 0x50; ++vector)
    set_gate(vector, vector == 3 || vector == 0x40 ? 0xee00 : 0x8e00);
  set_gate(8, 0x8e01);
  set_gate(0x41, 0xef00);
  set_gate(0x42, 0xee01);
  set_gate(0x43, 0x6e00);
  set_gate(0x44, 0xec00);
  task.stacks[0] = (uint64_t)(kernel_stack + 511);
  task.special[0] = (uint64_t)(special_stack + 512);
  for (int i = 0; i < 18; ++i) task.bitmap[i] = i == 16 ? 0xfe : 0xff;
  task.bitmap_offset = task.bitmap - (uint8_t*)&task;
  gdt[8] = system_descriptor(&task, sizeof task, 9);
  gdt[10] = system_descriptor(ldt, sizeof ldt, 2);
  const struct __attribute__((packed)) {
    uint16_t limit;
    void* base;
  } pointer = {sizeof idt - 1, idt};
  __asm__ volatile("lidt %0; ltr %w1" : : "m"(pointer), "r"(0x40) : "memory");
  out(0x21, 0xff);
  out(0xa1, 0xff);
}

static void flags_and_exceptions(void) {
  BOTH("sti; pushfq; pop rax; cli");
  BOTH("push 0x247ed7; popfq; pushfq; pop rax");
  BOTH("pushw 0x3cd7; popfw; pushfw; pop ax");
  KERNEL("push 0x1b; push rsp; push 0x3002; push 0x23; push offset 1f; iretq; 1: sti; in al, 0x21; push 2; "
         "popfq");
  BOTH("mov al, 0x7f; add al, 1; std; int3");
  BOTH("ud2");
  BOTH("div ecx");
  BOTH("sti; int 0x41");
  BOTH("push rax; int 0x42");
  BOTH("int 0x43");
  BOTH("int 0x44");
  BOTH("int 0x45");
  BOTH("int 0x50");
  BOTH("movaps xmm0, [scratch + 1]");
  KERNEL("mov rsp, 0x600000; ud2");
  USER("mov rsp, 0x600000; push rax");
  USER("hlt");
  BOTH("wbinvd; clts; clflush [scratch]; mfence; pause");
  BOTH("monitor");
  BOTH("xgetbv");
  BOTH("stac");
}

static void registers(void) {
  BOTH("mov rax, cr0; mov rbx, cr3; mov rdx, cr4");
  BOTH("mov eax, 0x1234; mov cr2, rax; mov r9, cr2; mov rbx, r9");
  KERNEL("mov eax, 5; mov cr8, rax; mov rbx, cr8; mov esi, 0xfee00080; mov edx, [rsi]; mov cr8, rcx");
  KERNEL(".byte 0x0f, 0x20, 0xc8");
  BOTH("mov eax, 77; mov dr1, rax; mov rbx, dr1; mov dr6, rcx; mov rdx, dr4; mov rax, dr7");
  BOTH("dec rax; smsw ax; smsw ebx; smsw [scratch]; mov rdx, [scratch]");
  BOTH("mov ecx, 0xc0000080; rdmsr");
  KERNEL("mov ecx, 0x1b; rdmsr; mov ebx, eax; mov ecx, 0x277; rdmsr");
  KERNEL("mov ecx, 0xc0000102; mov eax, offset gdt; wrmsr; swapgs; mov rbx, gs:[8]; rdmsr");
  USER("swapgs");
  KERNEL("mov ecx, 0xc0000100; mov eax, offset gdt; wrmsr; mov rbx, fs:[16]; dec eax; rdmsr");
  BOTH("rdtsc; mov ebx, eax; mov ecx, 99; 1: loop 1b; rdtsc; cmp eax, ebx; setne cl; mov eax, ecx; xor ebx, "
       "ebx; "
       "xor edx, edx");
  BOTH("cpuid; shl rcx, 32; add rax, rcx");
  USER("mov eax, 1; cpuid; shl rcx, 32; add rax, rcx");
  USER("mov eax, 0x80000001; cpuid; shl rcx, 32; add rax, rcx");
  USER("mov eax, 0x80000008; cpuid");
  USER("mov eax, 11; inc ecx; cpuid; mov eax, ecx");
  /* These were set before the snapshot. */
  USER(
      "movq rax, xmm9; fistp qword ptr [scratch]; mov rbx, [scratch]; stmxcsr [scratch]; mov edx, [scratch]");
  KERNEL("fxsave64 [first_frame]; pxor xmm9, xmm9; fxrstor64 [first_frame]; movq rax, xmm9; mov ebx, "
         "[first_frame]");
}

static void segments(void) {
  BOTH("dec rax; mov ax, cs; mov ebx, ss; mov [scratch], ds; movzx edx, word ptr [scratch]");
  BOTH("sgdt [scratch]; mov rax, [scratch]; sidt [scratch]; mov rbx, [scratch + 2]; str edx");
  BOTH("mov eax, 0x2b; mov gs, eax; mov rbx, [gdt + 0x28]; push gs; pop rdx; mov ecx, 0xc0000101; rdmsr");
  KERNEL("mov gs, eax; mov ecx, 0xc0000101; rdmsr");
  BOTH("mov eax, 0x10; mov es, eax");
  BOTH("mov eax, 0x33; mov ds, eax");
  BOTH("mov eax, 0x3b; mov ds, eax");
  BOTH("mov eax, 0x83; mov fs, eax");
  BOTH("mov ss, eax");
  BOTH("mov eax, 0x1b; mov ss, eax");
  BOTH("mov eax, 0x50; lldt ax; sldt ebx; mov al, 0xf; mov fs, eax; mov ecx, 0xc0000100; rdmsr");
  KERNEL("mov eax, 0x40; mov rbx, [gdt + 0x40]; ltr ax");
  BOTH("mov eax, 0x2b; lsl ebx, eax; lar edx, eax");
  BOTH("mov eax, 0x40; lsl ebx, eax; lar edx, eax");
  BOTH("mov eax, 0x23; verr ax; setz bl; verw ax; setz bh; mov al, 0x1b; verw ax; setz dl; lsl eax, ecx");
  BOTH("sgdt [scratch]; lgdt [scratch]");
}

static void transfers(void) {
  KERNEL("mov ecx, 0xc0000081; mov edx, 0x100008; wrmsr; inc ecx; mov eax, offset call_entry; xor edx, edx; "
         "wrmsr; "
         "add ecx, 2; mov eax, 0xed5; wrmsr");
  BOTH("std; stc; syscall");
  BOTH("mov ecx, offset 1f; mov r11, 0x40c3; sysretq; 1: mov eax, cs");
  KERNEL("mov eax, 0x10; mov es, eax; mov al, 0x1b; mov ds, eax; "
         "push 0x1b; push 0x777; push 0x8d7; push 0x23; push offset 1f; iretq; 1: mov ebx, es; mov edx, ds");
  BOTH("push 0x10; push rsp; push 2; push 8; push offset 1f; iretq; 1:");
  BOTH("push 0; push rsp; push 2; push 0x23; push offset 1f; iretq; 1:");
  BOTH("push 0x1b; push rsp; push 0x3202; push 0x1b; push offset 1f; iretq; 1:");
  USER("push 0x1b; push rsp; push 0x3202; push 0x23; push offset 1f; iretq; 1:");
  KERNEL("push 0x4002; popfq; iretq");
  BOTH("push 8; push offset 1f; retfq; 1:");
  KERNEL("push 0x1b; push 0x888; push 0; push 0x23; push offset 1f; retfq 8; 1:");
  USER("in al, 0x80; xor eax, eax");
  USER("in ax, 0x80");
  USER("out 0x21, al");
}

static void map(uint64_t entry) {
  pages[0] = entry;
  __asm__ volatile("invlpg [0x400000]" : : : "memory");
}

static void paging(void) {
  const uint64_t frame = (uint64_t)first_frame;
  const uint64_t entries[] = {0,
                              frame | all,
                              frame | present | user,
                              frame | present | writable,
                              frame | all | no_execute,
                              frame | all | 1UL << 45};
  for (unsigned i = 0; i < sizeof entries / sizeof *entries; ++i) {
    first_frame[0] = 0xc3;
    map(entries[i]);
    BOTH("mov rax, [0x400000]; mov rbx, [pages]");
    BOTH("mov [0x400008], rax; mov rbx, [pages]; mov rdx, [middle_table + 16]");
    BOTH("mov eax, 0x400000; call rax");
  }
  map(frame | all);
  BOTH("dec rax; mov [0x400ffc], rax");
  BOTH("mov edi, 0x400ff0; mov ecx, 40; rep stosb");
  BOTH("bts rax, 47; xor ebx, ebx; mov rax, [rax]");
  USER("mov word ptr [0x400ffe], 0xb890; mov eax, 0x400ffe; jmp rax");
  map(frame | present);
  KERNEL("mov rsi, cr0; mov rdi, rsi; btr esi, 16; mov cr0, rsi; inc byte ptr [0x400000]; mov cr0, rdi; "
         "mov rax, [first_frame]; mov [0x400000], al");
  /* Every page of a large one goes with any of them. */
  KERNEL("mov qword ptr [middle_table + 24], 0x83; mov rax, [0x600000 + gdt + 8]; "
         "mov qword ptr [middle_table + 24], 0; invlpg [0x600000]; mov rbx, [0x600000 + gdt + 8]");
  map(frame | all | global);
  KERNEL("mov rax, [0x400000]; mov qword ptr [pages], offset second_frame + 0x107; "
         "mov rsi, cr4; xor esi, 0x80; mov cr4, rsi; xor esi, 0x80; mov cr4, rsi; mov rbx, [0x400000]");
}

/* Each of these runs often enough to be compiled. */
static void changing_code(void) {
  first_frame[0] = 0xc301c083; /* add eax, 1; ret */
  second_frame[0] = 0xc364c083;
  map((uint64_t)first_frame | all);
  other_pages[0] = (uint64_t)second_frame | all;
  KERNEL("mov ecx, 1000; mov esi, offset other_top; mov ebp, 0x400000; "
         "1: call rbp; call 0x400000; mov rdi, cr3; mov cr3, rsi; mov rsi, rdi; loop 1b");
  USER("mov ecx, 2000; 1: call 0x400000; test cl, cl; jnz 2f; inc byte ptr [first_frame + 2]; 2: loop 1b");
  USER("mov ecx, 1000; 1: inc byte ptr [2f + 2]; 2: add eax, 0; loop 1b");
  KERNEL(
      "mov ecx, 1000; 1: call 0x400000; loop 1b; and byte ptr [pages], ~4; invlpg [0x400000]; call 0x400000");
  USER("call 0x400000");
  /* One instruction in two pages, of which the second changes. */
  first_frame[511] = 0x05UL << 56;
  second_frame[0] = 0xc300000001;
  first_frame[0] = 0xc300010000;
  pages[1] = (uint64_t)second_frame | all;
  KERNEL("mov ecx, 1000; 1: call 0x400fff; cmp ecx, 300; jne 2f; "
         "mov qword ptr [pages + 8], offset first_frame + 7; invlpg [0x401000]; 2: loop 1b");
}

#define APIC "mov esi, 0xfee00000; "
#define END_OF_INTERRUPT APIC "mov eax, [rsi + 0x110]; mov ebx, [rsi + 0x190]; mov [rsi + 0xb0], ecx"
#define SERIAL_INTERRUPT(enabled) "mov dx, 0x3f9; mov al, " #enabled "; out dx, al; "
#define IO_APIC(index, value)                                                                                \
  "mov edi, 0xfec00000; mov dword ptr [rdi], " #index "; mov dword ptr [rdi + 16], " #value "; "

static void interrupts(void) {
  KERNEL(APIC "mov dword ptr [rsi + 0xf0], 0x1ff; mov eax, [rsi + 0x30]; mov ebx, [rsi + 0x350]; mov edx, "
              "[rsi + 0xe0]");
  KERNEL(APIC "mov dword ptr [rsi + 0x300], 0x40030; mov eax, [rsi + 0x210]; sti; inc ebx; inc ebx");
  KERNEL(END_OF_INTERRUPT);
  KERNEL(APIC "mov dword ptr [rsi + 0x300], 0x40031; push 0x202; popfq; inc ebx");
  KERNEL(APIC
         "mov dword ptr [rsi + 0x300], 0x40032; sti; nop; mov eax, [rsi + 0xa0]; cli; mov [rsi + 0xb0], ecx; "
         "push 0x1b; push rsp; push 0x202; push 0x23; push offset 1f; iretq; 1: inc ebx");
  KERNEL(END_OF_INTERRUPT);
  KERNEL(APIC "mov al, 3; mov cr8, rax; mov dword ptr [rsi + 0x300], 0x40033; sti; nop; inc ebx; mov cr8, "
              "rcx; 1: jmp 1b");
  KERNEL(END_OF_INTERRUPT);
  KERNEL(APIC "mov dword ptr [rsi + 0x320], 0x34; mov dword ptr [rsi + 0x380], 100000; sti; hlt; inc ebx");
  KERNEL(END_OF_INTERRUPT "; mov edx, [rsi + 0x390]");
  KERNEL(APIC "mov dword ptr [rsi + 0x320], 0x20035; mov dword ptr [rsi + 0x380], 100000; sti; 1: jmp 1b");
  KERNEL(END_OF_INTERRUPT "; sti; hlt");

  /* The timer may have asked once more. */
  const void* code = 0;
  __asm__ volatile("lea %0, [rip + 9f]; .pushsection .text.cases; 9: " APIC
                   "mov dword ptr [rsi + 0x320], 0x10000; "
                   "mov [rsi + 0xb0], ecx; sti; nop; nop; int 0x40; .popsection"
                   : "=r"(code));
  for (int i = 0; i < 2; ++i) attempt(code, 8, 0x10, 2);

  KERNEL(IO_APIC(0x18, 0x36) SERIAL_INTERRUPT(2) "sti; hlt");
  KERNEL(SERIAL_INTERRUPT(0) END_OF_INTERRUPT);
  KERNEL(IO_APIC(0x18, 0x8037) SERIAL_INTERRUPT(2) "mov ebx, [rdi + 16]; sti; hlt");
  KERNEL(END_OF_INTERRUPT "; sti; hlt");
  KERNEL("mov dx, 0x3fa; in al, dx; mov ah, al; in al, dx; mov ebp, eax; " SERIAL_INTERRUPT(0)
             END_OF_INTERRUPT "; " IO_APIC(0x18, 0x10000) "mov edx, ebp");

  KERNEL("mov al, 0x11; out 0x20, al; mov al, 0x20; out 0x21, al; mov al, 4; out 0x21, al; mov al, 1; out "
         "0x21, al; "
         "mov al, 0xef; out 0x21, al; " SERIAL_INTERRUPT(2) "in al, 0x20; and al, 0x10; sti; hlt");
  KERNEL(
      SERIAL_INTERRUPT(0) "mov al, 0xb; out 0x20, al; in al, 0x20; mov bl, al; mov al, 0x20; out 0x20, al; "
                          "in al, 0x20; mov bh, al; mov al, 0xff; out 0x21, al");

  // QEMU's timer may fire long after its counter has passed, so this waits for the request itself.
  KERNEL(IO_APIC(0x14, 0x38) "mov esi, 0xfed00000; mov eax, [rsi]; mov ebx, [rsi + 4]; "
                             "mov dword ptr [rsi + 0x100], 0x104; mov dword ptr [rsi + 0x108], 50000; mov "
                             "dword ptr [rsi + 0x10], 3; "
                             "mov esi, 0xfee00000; 1: test dword ptr [rsi + 0x210], 1 << 24; jz 1b; "
                             "xor edx, edx; sti; hlt");
}

static void ports(void) {
  KERNEL("mov dx, 0xcf8; mov eax, 0x80000800; out dx, eax; add dl, 4; in eax, dx; mov ebx, eax; add dl, 2; "
         "in ax, dx");
  KERNEL("mov dx, 0xcf8; mov eax, 0x80007000; out dx, eax; add dl, 4; in eax, dx");
  KERNEL("mov dx, 0xcf8; mov eax, 0x80000000; out dx, eax; add dl, 4; mov edi, offset scratch; mov cl, 4; "
         "rep insw; "
         "mov rax, [scratch]; mov rbx, rdi");
  KERNEL("mov dx, 0x3f8; mov esi, offset scratch + 2; mov dword ptr [scratch], 0x626109; mov cl, 3; std; rep "
         "outsb; "
         "mov rax, rsi");
  KERNEL("mov cl, 5; 1: mov dx, 0x3fd; in al, dx; test al, 1; jz 1b; mov dl, 0xf8; in al, dx; shl rbx, 8; "
         "mov bl, al; "
         "loop 1b");
  KERNEL("mov dx, 0x3ff; mov al, 0x5a; out dx, al; dec rax; in al, dx");
  KERNEL("mov al, 0x32; out 0x70, al; in al, 0x71; mov bl, al; mov al, 0xb; out 0x70, al; in al, 0x71");
  KERNEL("mov dx, 0x608; in eax, dx; mov ebx, eax; 1: in eax, dx; cmp eax, ebx; je 1b; xor eax, eax; xor "
         "ebx, ebx");
}

static void unmodelled(int which) {
  if (which == 1) KERNEL("in al, 0x40");
  if (which == 2) KERNEL("mov eax, [0xb8000]");
  if (which == 3) KERNEL("mov ecx, 0x4b564d00; rdmsr");
  if (which == 4) KERNEL("push 0x102; popfq");
  if (which == 5) KERNEL("mov qword ptr [scratch], 0; lidt [scratch]; ud2");
  if (which == 6) KERNEL("hlt");
}

int main(void) {
  set_up();
  __asm__ volatile(
      "mov eax, 0x3f80; mov [scratch], eax; ldmxcsr [scratch]; movq xmm9, rax; fld1; fild dword ptr [scratch]"
      :
      :
      : "rax", "memory");
  /* With a pvpanic device, QEMU stops here. */
  out(0x505, 1);
  for (volatile int i = 0; i < 1000; i = i + 1) {
  }
  unmodelled(*(volatile uint8_t*)0x90000);
  flags_and_exceptions();
  registers();
  segments();
  transfers();
  paging();
  changing_code();
  interrupts();
  ports();
  print("done\n");
  __asm__ volatile("out dx, ax" : : "d"(0x604), "a"(0x2000));
  for (;;) __asm__ volatile("hlt");
}
