// Built as two DLLs, of which the upper needs the lower to have started, and as two programs that use them.
#include <stdio.h>
#include <windows.h>

int lower_key(void);
int upper_copy(void);

#if defined(LOWER)
static int key;
__declspec(dllexport) int lower_key(void) { return key; }
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void* reserved) {
  if (reason == DLL_PROCESS_ATTACH && LoadLibraryA("kernel32.dll")) key = 42;
  return TRUE;
}
#elif defined(UPPER)
static int copy;
__declspec(dllexport) int upper_copy(void) { return copy + lower_key(); }
BOOL WINAPI DllMain(HINSTANCE self, DWORD reason, void* reserved) {
  if (reason == DLL_PROCESS_ATTACH) copy = lower_key();
  return TRUE;
}
#elif defined(LATE)
int main(void) {
  HMODULE lower = LoadLibraryA("lower.dll"), upper = LoadLibraryA("upper.dll");
  FreeLibrary(lower);
  return ((int (*)(void))GetProcAddress(upper, "upper_copy"))();
}
#elif defined(AS_DATA)
int main(void) { return !LoadLibraryExA("lower.dll", NULL, LOAD_LIBRARY_AS_DATAFILE); }
#else
int main(void) { return upper_copy(); }
#endif
