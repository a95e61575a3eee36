#include "analysis/stability/advice.h"

#include "base/text.h"

#include <fmt/core.h>

namespace clew {

std::string Fixes::spelled() const {
  std::string text = warm_up == 0 ? "" : fmt::format(" --warm-up {}", warm_up);
  for (const std::string& pin : pins) text += " --pin " + shell_word(pin);
  for (const std::string& reset : resets) text += " --reset " + shell_word(reset);
  return text.erase(0, 1);
}

namespace tracing {

Fixes joined(Fixes fixes, const Fixes& more) {
  for (const auto list : {&Fixes::pins, &Fixes::resets})
    for (const std::string& one : more.*list)
      if (std::ranges::count(fixes.*list, one) == 0) (fixes.*list).push_back(one);
  fixes.warm_up = std::max(fixes.warm_up, more.warm_up);
  return fixes;
}

void advise(Cause& cause, const Origin& origin, const Fixes& applied) {
  const std::string& name = cause.name;
  if (cause.is_first_call_only) {
    cause.advice = "run the target once before the fuzzer's loop starts";
    cause.fix.warm_up = applied.warm_up + 1;
    return;
  }
  switch (cause.kind) {
  case Cause::Kind::State:
    if (origin.reset.empty()) {
      cause.advice = "give every call the same arguments";
    } else {
      cause.advice = fmt::format("give {} its first value again before each call", name);
      cause.fix.resets = {origin.reset};
    }
    return;
  case Cause::Kind::Random:
    cause.advice = name.find("rand") <= 1
                       ? fmt::format("seed {} with a constant at the start of each call", name)
                       : fmt::format("use constant bytes in place of those from {}", name);
    cause.fix.pins = {name};
    return;
  case Cause::Kind::Time:
    cause.advice = fmt::format("use a constant time in place of that from {}", name);
    cause.fix.pins = {name};
    return;
  case Cause::Kind::Address:
    cause.advice = "order and hash by contents or by a serial number, and align buffers; or free all that a "
                   "call allocates";
    return;
  case Cause::Kind::Uninitialized:
    cause.advice = "write that memory before it is read; this is likely to be a bug";
    cause.fix.pins = {"uninitialized"};
    return;
  case Cause::Kind::Thread:
    cause.advice = "do the work in one thread, or leave the racing code uninstrumented";
    cause.fix.pins = {"thread"};
    return;
  case Cause::Kind::Environment:
    cause.advice =
        origin.is_open
            ? fmt::format("use a constant in place of the result of {}", name)
            : fmt::format("undo what each call leaves behind, so that {} gives the same again", name);
    if (origin.is_open) cause.fix.pins = {name};
  }
}

} // namespace tracing
} // namespace clew
