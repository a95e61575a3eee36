#include "solver/z3.h"

#include "base/error.h"
#include "solver/smtlib.h"

#include <condition_variable>
#include <dlfcn.h>
#include <thread>

namespace clew {
namespace {

/// Linking with Z3 would add milliseconds to every start.
template <class Result, class... Arguments>
Result call(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libz3.so.4", RTLD_LAZY);
  void* const function = library ? dlsym(library, name) : nullptr;
  if (!function) throw UserError("this needs Z3, and libz3.so.4 cannot be loaded");
  return reinterpret_cast<Result (*)(Arguments...)>(function)(arguments...);
}

} // namespace

Z3::Z3(const StopFlag& stop) : stop_(stop) {

  call<void>("Z3_global_param_set", "rewriter.flat", "false");
  context_ = call<void*>("Z3_mk_context", static_cast<void*>(nullptr));
  call<void>("Z3_set_error_handler", context_, static_cast<void*>(nullptr));
}

Z3::~Z3() { call<void>("Z3_del_context", context_); }

std::string Z3::run(const std::string& script) {
  return call<const char*>("Z3_eval_smtlib2_string", context_, script.c_str());
}

Verdict Z3::check(std::span<const Value> conditions) {
  const std::jthread watcher([&](const std::stop_token& done) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, done, std::chrono::milliseconds(20), [&] { return done.stop_requested(); }))
      if (stop_.raised()) call<void>("Z3_interrupt", context_);
  });
  const std::string answer = run("(reset)\n" + to_smtlib(conditions));
  if (answer.starts_with("(error") && !stop_.raised()) throw std::logic_error("Z3 says " + answer);
  return answer == "sat\n" ? Verdict::Sat : answer == "unsat\n" ? Verdict::Unsat : Verdict::Unknown;
}

uint64_t Z3::number_of(Term variable) {
  const std::string answer = run("(get-value (" + smtlib_name(variable) + "))");
  const size_t mark = answer.find('#');
  return mark == std::string::npos
             ? 0
             : std::stoull(answer.substr(mark + 2), nullptr, answer[mark + 1] == 'x' ? 16 : 2);
}

} // namespace clew
