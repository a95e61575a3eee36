// A library that needs the dynamic loader, but not the C library.
__thread int visible = 4;
static __thread int hidden[2] = {100, 200};

int matches(int number) { return number == visible + ++hidden[1]; }
