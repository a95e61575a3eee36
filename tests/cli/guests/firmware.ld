ENTRY(reset)
SECTIONS {
  .text 0x08004000 : { KEEP(*(.vectors)) *(.text.reset) *(.text*) *(.rodata*) *(.srodata*) }
  .data 0x20000000 : AT(ADDR(.text) + SIZEOF(.text)) { data_start = .; *(.data*) *(.sdata*) data_end = .; }
  data_source = LOADADDR(.data);
  /DISCARD/ : { *(.note*) *(.eh_frame*) *(.ARM.exidx*) *(.MIPS.abiflags) *(.reginfo) }
}
