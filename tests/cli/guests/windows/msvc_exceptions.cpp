// Built by clang for MSVC's ABI, without headers: `__try`, and C++ exceptions.
extern "C" int printf(const char*, ...);
extern "C" [[noreturn]] void exit(int);
extern "C" void __stdcall RaiseException(unsigned, unsigned, unsigned, const void*);

extern "C" bool __uncaught_exception(); // NOLINT(bugprone-reserved-identifier): the runtime has that name

struct Noisy {
  explicit Noisy(int given) : number(given) {}
  Noisy(const Noisy& other) : number(other.number + 100) { printf("copy %d\n", number); }
  ~Noisy() { printf("end %d %d\n", number, __uncaught_exception()); }
  int number;
};
struct Other {
  int padding = 7;
};
struct Derived : Other, Noisy {
  explicit Derived(int given) : Noisy(given) {}
};

static void fail(int kind) {
  const Noisy local(kind);
  if (kind == 1) throw 42;
  if (kind == 2) throw Derived(20);
  if (kind == 3) throw "text";
  throw 2.5;
}

static void pass_on(int kind) {
  const Noisy outer(10 + kind);
  try {
    fail(kind);
  } catch (int number) {
    const Noisy inner(number);
    try {
      fail(3);
    } catch (const char* text) {
      printf("nested %s\n", text);
    }
    throw;
  } catch (const Noisy& noisy) {
    printf("base %d\n", noisy.number);
    throw Noisy(30);
  }
}

static void divide(int divisor) { printf("%d\n", 100 / divisor); }

static void structured(int kind) {
  __try {
    __try {
      kind == 0 ? divide(kind) : RaiseException(0xe0001234, 0, 0, nullptr);
    } __finally {
      printf("finally\n");
    }
  } __except (printf("filter %lx\n", _exception_code()), 1) {
    printf("handled\n");
  }
}

extern "C" void start() {
  for (int kind = 1; kind <= 4; ++kind) try {
      pass_on(kind);
    } catch (int number) {
      printf("int %d\n", number);
    } catch (Noisy copy) { // NOLINT(misc-throw-by-value-catch-by-reference): the copy is under test
      printf("value %d\n", copy.number);
    } catch (...) {
      printf("other\n");
    }
  structured(0), structured(1);
  exit(0);
}
