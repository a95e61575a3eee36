#include "os/windows/errors.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace clew::windows {
namespace {

constexpr struct Cause {
  Error error;
  std::string_view message;
  int kernel = -1, runtime = kernel;
} causes[] = {
    {Error::None, "The operation completed successfully.", 0},
    {Error::FileNotFound, "The system cannot find the file specified.", ENOENT},
    {Error::PathNotFound, "The system cannot find the path specified.", ENOTDIR, ENOENT},
    {Error::TooManyFiles, "The system cannot open the file.", EMFILE},
    {Error::AccessDenied, "Access is denied.", EACCES},
    {Error::AccessDenied, "", EPERM, EACCES},
    {Error::AccessDenied, "", EISDIR, EACCES},
    {Error::InvalidHandle, "The handle is invalid.", EBADF},
    {Error::NoMemory, "Not enough memory resources are available to process this command.", ENOMEM},
    {Error::FileExists, "The file exists."},
    {Error::InvalidParameter, "The parameter is incorrect.", EINVAL},
    {Error::BrokenPipe, "The pipe has been ended.", EPIPE},
    {Error::DiskFull, "There is not enough space on the disk.", ENOSPC},
    {Error::ModuleNotFound, "The specified module could not be found."},
    {Error::FunctionNotFound, "The specified procedure could not be found."},
    {Error::FolderNotEmpty, "The directory is not empty.", ENOTEMPTY, 41},
    {Error::AlreadyExists, "Cannot create a file when that file already exists.", EEXIST},
};

/// Those whose text is not glibc's.
constexpr std::pair<int, std::string_view> own_texts[] = {{0, "No error"},
                                                          {4, "Interrupted function call"},
                                                          {7, "Arg list too long"},
                                                          {12, "Not enough space"},
                                                          {16, "Resource device"},
                                                          {18, "Improper link"},
                                                          {25, "Inappropriate I/O control operation"},
                                                          {29, "Invalid seek"},
                                                          {33, "Domain error"},
                                                          {34, "Result too large"},
                                                          {38, "Filename too long"},
                                                          {40, "Function not implemented"},
                                                          {41, "Directory not empty"},
                                                          {42, "Illegal byte sequence"}};

Cause cause_of(int kernel_error) {
  const Cause* found = std::ranges::find(causes, kernel_error, &Cause::kernel);
  return found != std::end(causes) ? *found : Cause{Error::InvalidParameter, "", kernel_error, EINVAL};
}

} // namespace

Error error_of(int kernel_error) { return cause_of(kernel_error).error; }
int runtime_errno(int kernel_error) { return cause_of(kernel_error).runtime; }

std::string error_text(int runtime_error) {
  for (const auto& [number, text] : own_texts)
    if (number == runtime_error) return std::string(text);
  return runtime_error > 0 && runtime_error < ERANGE ? strerrordesc_np(runtime_error) : "Unknown error";
}

std::string_view message_of(Error error) {
  const Cause* found = std::ranges::find(causes, error, &Cause::error);
  return found != std::end(causes) ? found->message : "";
}

} // namespace clew::windows
