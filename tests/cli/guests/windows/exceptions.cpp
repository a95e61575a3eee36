// MinGW's C++ exceptions, through callbacks of the runtime too, beside handlers of faults.
#include <csetjmp>
#include <cstdlib>
#include <iostream>
#include <stdexcept>
#include <string>
#include <windows.h>

namespace {

struct Noisy {
  const char* name;
  ~Noisy() { std::cout << "end " << name << '\n'; }
};

void check(const std::string& word) {
  const Noisy noisy{"check"};
  if (word.size() == 4 && word[0] == 'k' && word[1] + word[2] == 200 && word[3] == '!')
    throw std::runtime_error("granted");
  throw 7;
}

std::jmp_buf target;
char* page;

LONG WINAPI repair(EXCEPTION_POINTERS* pointers) {
  std::cout << std::hex << pointers->ExceptionRecord->ExceptionCode << ' '
            << pointers->ExceptionRecord->ExceptionInformation[0] << '\n';
  DWORD old = 0;
  VirtualProtect(page, 1, PAGE_READWRITE, &old);
  return EXCEPTION_CONTINUE_EXECUTION;
}

} // namespace

int main() {
  std::string word;
  std::cin >> word;
  try {
    const Noisy noisy{"try"};
    try {
      check(word);
    } catch (int) {
      std::cout << "again\n";
      throw;
    }
  } catch (const std::exception& error) {
    std::cout << error.what() << '\n';
  } catch (...) {
    std::cout << "refused\n";
  }
  if (setjmp(target) == 0) std::longjmp(target, 1);
  page = static_cast<char*>(VirtualAlloc(nullptr, 4096, MEM_COMMIT | MEM_RESERVE, PAGE_READONLY));
  void* handler = AddVectoredExceptionHandler(1, repair);
  *static_cast<volatile char*>(page) = 'w';
  RemoveVectoredExceptionHandler(handler);
  std::cout << page << '\n';
}
