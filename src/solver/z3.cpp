#include "solver/z3.h"

#include "base/error.h"

#include <condition_variable>
#include <dlfcn.h>
#include <thread>

namespace clew {
namespace {

/// Linking with Z3 would add milliseconds to every start.
void* library() {
  static void* const loaded = dlopen("libz3.so.4", RTLD_LAZY);
  return loaded;
}

template <class Result, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  void* const function = library() ? dlsym(library(), name) : nullptr;
  if (!function) throw UserError("this needs Z3, and libz3.so.4 cannot be loaded");
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

/// Z3 counts its own steps, in 32 bits; 0 is no limit.
uint64_t resource_limit(uint64_t conflicts) {
  constexpr uint64_t steps_a_conflict = 500;
  return conflicts < low_mask(32) / steps_a_conflict ? conflicts * steps_a_conflict : 0;
}

} // namespace

bool Z3::is_installed() { return library() != nullptr; }

Z3::Z3(const StopFlag& stop) : stop_(stop) {
  call<void>("Z3_global_param_set", "rewriter.flat", "false");
  context_ = call<void*>("Z3_mk_context", static_cast<void*>(nullptr));
  call<void>("Z3_set_error_handler", context_, static_cast<void*>(nullptr));
}

Z3::~Z3() { call<void>("Z3_del_context", context_); }

void Z3::blame(const std::string& what) const { throw std::logic_error("Z3 " + what); }

std::string Z3::evaluate(const std::string& commands) {
  return call<const char*>("Z3_eval_smtlib2_string", context_, commands.c_str());
}

std::optional<std::string> Z3::run(const std::string& script, const std::string& sequel, uint64_t conflicts) {
  const std::jthread watcher([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, done, std::chrono::milliseconds(20), [&] { return done.stop_requested(); }))
      if (stop_.raised()) call<void>("Z3_interrupt", context_);
  });
  std::string answer = evaluate(fmt::format("(reset)\n(set-option :reproducible-resource-limit {})\n{}",
                                            resource_limit(conflicts), script));
  if (answer == "sat\n") answer += evaluate(sequel);
  const bool is_cut_short = stop_.raised() || answer.find("resource limit") != std::string::npos ||
                            answer.find("canceled") != std::string::npos;
  return is_cut_short ? std::nullopt : std::optional(std::move(answer));
}

} // namespace clew
