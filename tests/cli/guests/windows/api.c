// Prints what the Windows API gives, for comparing with Wine's.
#include <stdio.h>
#include <windows.h>

__declspec(dllimport) int twice(int number);

static CRITICAL_SECTION section;
static DWORD slot;
static int total;

static DWORD WINAPI work(void* event) {
  TlsSetValue(slot, event), WaitForSingleObject(event, INFINITE);
  for (int i = 0; i < 100; ++i) EnterCriticalSection(&section), ++total, LeaveCriticalSection(&section);
  return TlsGetValue(slot) == event ? 9 : 0;
}

static void threads(void) {
  InitializeCriticalSection(&section), slot = TlsAlloc();
  HANDLE event = CreateEventW(NULL, TRUE, FALSE, NULL), both[2];
  for (int i = 0; i < 2; ++i) both[i] = CreateThread(NULL, 0, work, event, 0, NULL);
  printf("%lu ", WaitForSingleObject(both[0], 10));
  SetEvent(event), WaitForMultipleObjects(2, both, TRUE, INFINITE);
  DWORD status = 0;
  GetExitCodeThread(both[1], &status), printf("%d %lu %d\n", total, status, TlsGetValue(slot) == NULL);
}

static void files(void) {
  DWORD count = 0;
  char buffer[MAX_PATH] = "";
  CreateDirectoryA("box", NULL);
  HANDLE file = CreateFileW(L"box\\Data.bin", GENERIC_READ | GENERIC_WRITE, 0, NULL, CREATE_ALWAYS, 0, NULL);
  WriteFile(file, "ab\ncd", 5, &count, NULL), SetFilePointer(file, 1, NULL, FILE_BEGIN),
      ReadFile(file, buffer, 9, &count, NULL);
  printf("%lu %lu %lu %s\n", count, GetFileSize(file, NULL), GetFileType(file), buffer);
  HANDLE mapping = CreateFileMappingA(file, NULL, PAGE_READONLY, 0, 0, NULL);
  const char* view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
  printf("%.2s\n", view), UnmapViewOfFile(view), CloseHandle(mapping), CloseHandle(file);
  CreateFileA("box/none", GENERIC_READ, 0, NULL, OPEN_EXISTING, 0, NULL), printf("%lu ", GetLastError());
  CopyFileA("box/data.bin", "box/copy.bin", TRUE), MoveFileA("box/copy.bin", "box/data.bin"),
      printf("%lu ", GetLastError());
  printf("%lx %lx\n", GetFileAttributesA("box"), GetFileAttributesA("nothing"));
  WIN32_FIND_DATAW found;
  HANDLE search = FindFirstFileW(L"box\\*", &found);
  do printf("%ls %lu, ", found.cFileName, found.nFileSizeLow);
  while (FindNextFileW(search, &found));
  FindClose(search), DeleteFileA("box/copy.bin"), DeleteFileA("box/data.bin"),
      printf("%d\n", RemoveDirectoryA("box"));
}

static void memory(void) {
  MEMORY_BASIC_INFORMATION region;
  char* pages = VirtualAlloc(NULL, 1 << 16, MEM_RESERVE, PAGE_NOACCESS);
  VirtualAlloc(pages + 4096, 5000, MEM_COMMIT, PAGE_READWRITE),
      VirtualQuery(pages + 4096, &region, sizeof region);
  printf("%d %lx %lx %lx ", region.AllocationBase == pages, (long)region.RegionSize, region.State,
         region.Protect);
  char* block = HeapReAlloc(GetProcessHeap(), HEAP_ZERO_MEMORY, HeapAlloc(GetProcessHeap(), 0, 3), 50);
  printf("%d %d %d\n", VirtualFree(pages, 0, MEM_RELEASE), block[49],
         (int)HeapSize(GetProcessHeap(), 0, block));
}

static void text(void) {
  wchar_t wide[8];
  char narrow[16];
  printf("%d ", MultiByteToWideChar(CP_UTF8, 0, "a\xe2\x82\xac", -1, wide, 8));
  printf("%d %x ", WideCharToMultiByte(1252, 0, wide, -1, narrow, 16, NULL, NULL), wide[1]),
      printf("%x\n", narrow[1] & 0xff);
  SetEnvironmentVariableW(L"Key", L"held"),
      printf("%lu %s\n", GetEnvironmentVariableA("KEY", narrow, 16), narrow);
  int count = 0;
  wchar_t** words = CommandLineToArgvW(GetCommandLineW(), &count);
  for (int i = 1; i < count; ++i) printf("[%ls]", words[i]);
  puts(strstr(GetCommandLineA(), ".exe"));
}

static void by_name(void) {
  const HANDLE first = CreateEventA(NULL, TRUE, FALSE, "shared"),
               second = CreateEventA(NULL, TRUE, FALSE, "shared");
  printf("%lu ", GetLastError());
  printf("%lu\n", (SetEvent(first), WaitForSingleObject(second, 0)));
  // As packers find kernel32.
  const HMODULE kernel = GetModuleHandleA("kernel32");
  uintptr_t base = (uintptr_t)GetProcAddress(kernel, "GetTickCount") & ~(uintptr_t)0xffff;
  while (memcmp((void*)base, "MZ", 2) != 0) base -= 0x10000;
  printf("%d\n", base == (uintptr_t)kernel);
}

int main(void) {
  threads(), files(), memory(), text(), by_name();
  HMODULE plugin = LoadLibraryA("Plugin");
  printf("%d %d %d\n", twice(2), ((int (*)(int))GetProcAddress(plugin, "twice"))(4),
         GetProcAddress(plugin, "none") == NULL);
  FreeLibrary(plugin), printf("%d\n", GetModuleHandleA("plugin.dll") == NULL);
  return 0;
}
