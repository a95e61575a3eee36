#pragma once

namespace clew::libc {

/// What musl's `strerror` gives for an error, as the host numbers it.
const char* musl_error_text(int error);

} // namespace clew::libc
