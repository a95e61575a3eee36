#include "os/libc/musl_errors.h"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace clew::libc {
namespace {

/// The other texts are the same as glibc's.
constexpr std::pair<int, const char*> own_texts[] = {{EIO, "I/O error"},
                                                     {ECHILD, "No child process"},
                                                     {ENOMEM, "Out of memory"},
                                                     {EBUSY, "Resource busy"},
                                                     {EXDEV, "Cross-device link"},
                                                     {EMFILE, "No file descriptors available"},
                                                     {ENOTTY, "Not a tty"},
                                                     {ESPIPE, "Invalid seek"},
                                                     {EDOM, "Domain error"},
                                                     {ERANGE, "Result not representable"},
                                                     {EDEADLK, "Resource deadlock would occur"},
                                                     {ENAMETOOLONG, "Filename too long"},
                                                     {ELOOP, "Symbolic link loop"},
                                                     {ETIME, "Device timeout"},
                                                     {EOVERFLOW, "Value too large for data type"},
                                                     {EILSEQ, "Illegal byte sequence"},
                                                     {ENOTSOCK, "Not a socket"},
                                                     {EMSGSIZE, "Message too large"},
                                                     {EOPNOTSUPP, "Not supported"},
                                                     {EADDRINUSE, "Address in use"},
                                                     {EADDRNOTAVAIL, "Address not available"},
                                                     {ENETUNREACH, "Network unreachable"},
                                                     {ENETRESET, "Connection reset by network"},
                                                     {ECONNABORTED, "Connection aborted"},
                                                     {EISCONN, "Socket is connected"},
                                                     {ENOTCONN, "Socket not connected"},
                                                     {ESHUTDOWN, "Cannot send after socket shutdown"},
                                                     {ETIMEDOUT, "Operation timed out"},
                                                     {EHOSTUNREACH, "Host is unreachable"},
                                                     {EINPROGRESS, "Operation in progress"},
                                                     {EDQUOT, "Quota exceeded"},
                                                     {EOWNERDEAD, "Previous owner died"}};
constexpr int without_text[] = {
    0,        ECHRNG,   EL2NSYNC, EL3HLT,       EL3RST,  ELNRNG,  EUNATCH, ENOCSI,  EL2HLT,  EBADE,
    EBADR,    EXFULL,   ENOANO,   EBADRQC,      EBADSLT, EBFONT,  ENONET,  ENOPKG,  EREMOTE, EADV,
    ESRMNT,   ECOMM,    EDOTDOT,  ENOTUNIQ,     EREMCHG, ELIBACC, ELIBBAD, ELIBSCN, ELIBMAX, ELIBEXEC,
    ERESTART, ESTRPIPE, EUSERS,   ETOOMANYREFS, EUCLEAN, ENOTNAM, ENAVAIL, EISNAM,  ERFKILL, EHWPOISON};

} // namespace

const char* musl_error_text(int error) {
  for (const auto& [number, text] : own_texts)
    if (number == error) return text;
  const char* text = strerrordesc_np(error);
  return text && std::ranges::count(without_text, error) == 0 ? text : "No error information";
}

} // namespace clew::libc
