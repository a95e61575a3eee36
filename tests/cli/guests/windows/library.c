// A DLL with a pointer to relocate. Two copies ask for the same base.
#include <stdio.h>
#include <windows.h>

static int factor;
static int* volatile place = &factor;

__declspec(dllexport) int twice(int number) { return *place * number; }

BOOL WINAPI DllMain(HINSTANCE module, DWORD reason, void* is_static) {
  if (reason == DLL_PROCESS_ATTACH) factor = 2;
  if (reason == DLL_PROCESS_DETACH && !is_static) puts("unloaded");
  return module != NULL;
}
