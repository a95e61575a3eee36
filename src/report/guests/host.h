// What a recovered driver needs of its host. replay.c is one, which plays recorded paths.
#include <stdint.h>

enum Space { PORT, MEMORY, CONFIG };

/// The driver's registers. It takes arguments in them and keeps its stack in the host's memory.
extern uint64_t cpu[256];
#define NO_FLAGS UINT64_MAX

/// The driver defines this: it runs the function at that address.
void call(uint64_t address);

uint64_t io_read(enum Space space, uint64_t address, unsigned size);
void io_write(enum Space space, uint64_t address, unsigned size, uint64_t value);
/// Of memory, or of registers that are mapped there.
uint64_t load(uint64_t address, unsigned size);
void store(uint64_t address, unsigned size, uint64_t value);
/// Runs the kernel's function at that address.
void kernel(uint64_t address);
/// The driver has come to code that no path reached. Does not return.
uint64_t unexplored(uint64_t address);

/// As ioread32 and its kin: a small address stands for a port.
static inline uint64_t mapped_read(uint64_t address, unsigned size) {
  return address < 0x40000 ? io_read(PORT, address & 0xffff, size) : load(address, size);
}
static inline void mapped_write(uint64_t address, unsigned size, uint64_t value) {
  address < 0x40000 ? io_write(PORT, address & 0xffff, size, value) : store(address, size, value);
}

static inline uint64_t low(uint64_t value, unsigned bits) { return value & (UINT64_MAX >> (64 - bits)); }
static inline uint64_t u8(uint64_t value) { return (uint8_t)value; }
static inline uint64_t u16(uint64_t value) { return (uint16_t)value; }
static inline uint64_t u32(uint64_t value) { return (uint32_t)value; }
static inline int64_t sx(uint64_t value, unsigned bits) {
  return (int64_t)(value << (64 - bits)) >> (64 - bits);
}
static inline uint64_t shl(uint64_t value, uint64_t by) { return by < 64 ? value << by : 0; }
static inline uint64_t shr(uint64_t value, uint64_t by) { return by < 64 ? value >> by : 0; }
static inline uint64_t sar(int64_t value, uint64_t by) { return value >> (by < 64 ? by : 63); }
static inline uint64_t rotate(uint64_t value, uint64_t by, unsigned bits) {
  return low(shl(value, by % bits) | shr(value, bits - by % bits), bits);
}
static inline uint64_t leading_zeros(uint64_t value, unsigned bits) {
  return value ? __builtin_clzll(value) - (64 - bits) : bits;
}
static inline uint64_t trailing_zeros(uint64_t value, unsigned bits) {
  return value ? (unsigned)__builtin_ctzll(value) : bits;
}
