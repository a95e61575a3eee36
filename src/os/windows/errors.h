#pragma once

#include <cstdint>
#include <string>

namespace clew::windows {

/// What `GetLastError` gives.
enum class Error : uint32_t {
  None = 0,
  FileNotFound = 2,
  PathNotFound = 3,
  TooManyFiles = 4,
  AccessDenied = 5,
  InvalidHandle = 6,
  NoMemory = 8,
  NoMoreFiles = 18,
  EndOfFile = 38,
  FileExists = 80,
  InvalidParameter = 87,
  BrokenPipe = 109,
  DiskFull = 112,
  SmallBuffer = 122,
  ModuleNotFound = 126,
  FunctionNotFound = 127,
  NegativeSeek = 131,
  FolderNotEmpty = 145,
  AlreadyExists = 183,
  BadImage = 193,
  VariableNotFound = 203,
  NotOwner = 288,
  TooManyPosts = 298,
  InvalidAddress = 487,
  InvalidFile = 1006,
  NoTranslation = 1113,
  InitialisationFailed = 1114,
  Timeout = 1460,
};

/// For an errno of the kernel's.
Error error_of(int kernel_error);
int runtime_errno(int kernel_error);
/// What `strerror` gives.
std::string error_text(int runtime_error);
/// What `FormatMessage` gives, without the line's end; empty if it is not known.
std::string_view message_of(Error error);

} // namespace clew::windows
