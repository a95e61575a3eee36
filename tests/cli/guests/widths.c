int is_large(unsigned number) { return number == 0xf0000001u; }
int widens(unsigned number) {
  volatile unsigned long wide = number;
  return wide == 0xf0000001ul;
}
long long high_bit(int number) { return number == 5 ? 1LL << 32 : 0; }
