// Functions that always run for real, but whose use can matter to a verdict.
#include "os/libc/file.h"
#include "os/linux/streams.h"
#include "os/linux/system.h"

#include <elf.h>

namespace clew::libc {
namespace {

Result locate_errno(Call& call) {
  call.library.uses_errno = true;
  report_unspelt_overflow(call);
  return declined;
}

Result purge(Call& call) {
  const std::optional<File> file = File::at(call.machine, call.pointer(0));
  const std::optional<StreamCursor> cursor =
      file ? stream_cursor(call.machine.state(), file->descriptor()) : std::nullopt;
  if (cursor && cursor->borrower != 0)
    report_shortcut(call.machine, "the program drops what stdio would have read ahead");
  return declined;
}

Result get_auxiliary_value(Call& call) {
  if (call.pointer(0) == AT_RANDOM) report_chance(call.machine, "random bytes");
  return declined;
}

Result test_float_exceptions(Call& call) {
  if (!call.machine.registers().get(call.machine.arch().stale_float_flags).is(0))
    report_float_flags(call.machine);
  return declined;
}

constexpr Summary summaries[] = {
    {"__errno_location", locate_errno},         {"__fpurge", purge},
    {"getauxval", get_auxiliary_value},         {"fetestexcept", test_float_exceptions},
    {"fegetexceptflag", test_float_exceptions}, {"fegetenv", test_float_exceptions},
    {"feholdexcept", test_float_exceptions}};

} // namespace

void report_float_flags(Machine& machine) {
  machine.report({Caveat::Kind::Gap,
                  "the program reads floating-point exception flags, which the engine does not keep", ""});
}

void report_unspelt_overflow(const Call& call) {
  if (call.library.uses_errno && call.library.has_spelt_number)
    report_shortcut(call.machine,
                    "the program looks at errno, and scanf was not given numbers that overflow");
}

std::span<const Summary> watching_summaries() { return summaries; }

} // namespace clew::libc
