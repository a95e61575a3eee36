// How a program starts and ends, and what the C runtime keeps for it meanwhile.
#include "os/stand_ins/heap.h"
#include "os/stand_ins/stream.h"
#include "os/windows/arguments.h"
#include "os/windows/modules.h"
#include "os/windows/text_mode.h"

#include <csignal>
#include <fcntl.h>
#include <fmt/core.h>

namespace clew::windows {
namespace {

using stand_in::Heap;
using stand_in::Stream;

/// The process's component.
struct Settings {
  std::map<int, uint64_t> signals;
  uint64_t on_invalid_parameter = 0, on_termination = 0;
  std::vector<Value> on_exit_of_thread;
  auto fields() { return std::tie(signals, on_invalid_parameter, on_termination, on_exit_of_thread); }
};
constexpr int abort_signal = 22;

constexpr std::pair<std::string_view, unsigned> variables[] = {
    {"stdin", 1},     {"stdout", 1},           {"stderr", 1},
    {"_iob", 160},    {"environ=_environ", 1}, {"_wenviron", 1},
    {"__argc", 1},    {"__argv", 1},           {"__wargv", 1},
    {"__initenv", 1}, {"__winitenv", 1},       {"_acmdln", 1},
    {"_wcmdln", 1},   {"_pgmptr", 1},          {"_wpgmptr", 1},
    {"_fmode", 1},    {"_commode", 1},         {"__mb_cur_max", 1},
    {"_pctype", 1},   {"_ctype", 132},         {"_timezone", 1},
    {"_daylight", 1}, {"_adjust_fdiv", 1},     {"??_7type_info@@6B@", 1}};

Value start_program(Call& call) {
  if (const uint64_t refusing = call.perform(".attach", {1, 0, UINT32_MAX}).number())
    throw libc::Abort{module_holding(call, refusing)->name + " has failed to start"};
  const Image& program = *call.runtime.system.program;
  const uint64_t entry =
      program.pe()->is_library ? library_of(call).loaded : call.runtime.bias + program.layout().entry;
  return call.perform(".end", {call.call_program(entry, {process_block(call)})});
}

Value end_process(Call& call) {
  call.perform(".notify_all", {process_detach}), call.perform(".flush_all", {});
  return call.system_call("exit_group", {call.frame().notes[0]});
}

Value run_exit_handlers(Call& call, Value status) {
  const Value callback = call.once([&] {
    std::vector<Value>& callbacks = call.statics<Settings>().on_exit_of_thread;
    return callbacks.empty() ? call.word(0) : std::exchange(callbacks, {})[0];
  });
  if (!callback.is(0)) call.call_program(callback.number(), {0, process_detach, 0});
  return call.perform(".run_handlers", {status});
}

Value exit_fully(Call& call, Value status) {
  return run_exit_handlers(call, status), call.perform(".end", {status});
}

Value get_arguments(Call& call) {
  const auto held = [&](std::string_view variable) {
    return call.load_word(call.runtime.variable(variable));
  };
  const uint64_t environment = is_wide(call) ? wide_environment(call) : held("environ");
  store_result(call, 0, int_of(held("__argc"))),
      store_result(call, 1, call.word(is_wide(call) ? wide_arguments(call) : held("__argv")));
  return store_result(call, 2, call.word(environment)), int_of(0);
}

Value variable_place(Call& call) {
  if (call.name == "__p___wargv") wide_arguments(call);
  if (call.name == "__p__wenviron") wide_environment(call);
  return call.word(call.runtime.variable(call.name.substr(4)));
}

/// The place that it has come to is noted.
Value run_table(Call& call) {
  if (call.frame().notes.empty()) call.frame().notes = {call.word(call.pointer(0))};
  for (; call.note(0) < call.pointer(1);
       call.frame().notes[0] = call.word(call.note(0) + call.word_bytes()), call.forget())
    if (const uint64_t function = call.once([&] { return call.load_word(call.note(0)); }).number())
      if (const Value result = resize(call.call_program(function, {}), 32);
          call.name == "_initterm_e" && call.machine.branch(ne(result, 0)))
        return result;
  return int_of(0);
}

/// To a table between two pointers.
void append_function(Call& call, uint64_t start_place, uint64_t end_place, Value function) {
  const uint64_t size = call.load_word(end_place) - call.load_word(start_place),
                 table = call.machine.concretize(
                     call_export(call, "realloc", {call.load_word(start_place), size + call.word_bytes()}));
  call.store(table + size, function);
  call.store_word(start_place, table), call.store_word(end_place, table + size + call.word_bytes());
}

Value run_exit_table(Call& call) {
  const uint64_t word = call.word_bytes(), table = call.pointer(0);
  const auto take = [&]() -> uint64_t {
    const uint64_t end = call.load_word(table + word);
    return end == call.load_word(table)
               ? 0
               : (call.store_word(table + word, end - word), call.load_word(end - word));
  };
  for (uint64_t function; (function = call.once(take).number()) != 0; call.forget())
    call.call_program(function, {});
  return int_of(0);
}

/// Whether a handler has run, or the signal is ignored.
bool deliver(Call& call, int signal) {
  const uint64_t handler = call.once([&] {
                                 uint64_t& held = call.statics<Settings>().signals[signal];
                                 return held > 1 ? std::exchange(held, 0) : held;
                               })
                               .number();
  if (handler > 1) call.call_program(handler, {signal});
  return handler != 0;
}

Value abort_program(Call& call) { deliver(call, abort_signal), crash(call, SIGABRT, "a call of abort"); }

Value set_signal(Call& call) {
  const int signal = call.integer(0);
  const uint64_t handler = call.pointer(1);
  return call.word(
      std::exchange(call.statics<Settings>().signals[signal == SIGABRT ? abort_signal : signal], handler));
}

Value fail_assertion(Call& call) {
  stand_in::complain(call, [&] {
    return libc::Rope{
        libc::concrete_chunk(fmt::format("Assertion failed: {}, file {}, line {}\n", string_argument(call, 0),
                                         string_argument(call, 1), dword(call, 2)))};
  });
  return call.perform(".flush_all", {}), abort_program(call);
}

template <uint64_t Settings::*Handler>
Value set_handler(Call& call) {
  const uint64_t handler = call.pointer(0);
  return call.word(std::exchange(call.statics<Settings>().*Handler, handler));
}

Value terminate_program(Call& call) {
  if (const uint64_t handler = call.once([&] { return call.statics<Settings>().on_termination; }).number())
    call.call_program(handler, {});
  return abort_program(call);
}

/// Takes a narrow name and value. Without a value, it removes the variable.
Value set_variable(Call& call) {
  if (call.note(1) == 0 || call.text(call.note(1), 1).empty())
    return call_export(call, "unsetenv", {call.note(0)});
  return call_export(call, "setenv", {call.note(0), call.note(1), 1});
}

Value put_variable(Call& call) {
  Text entry = text_argument(call, 0);
  const size_t length =
      std::ranges::find_if(entry, [&](Value unit) { return !call.machine.prefer(ne(unit, '=')); }) -
      entry.begin();
  if (length == entry.size()) return call.fail(EINVAL);
  entry[length] = Value(0, 16);
  const Value name = store_text(call, thread_block(call) + ThreadBlock::paths, entry, 1);
  return call.perform(".set_variable", {name, name + length + 1});
}

Value find_variable(Call& call, unsigned index) {
  return call_export(
      call, "getenv",
      {store_text(call, thread_block(call) + ThreadBlock::paths, text_argument(call, index), 1)});
}

Value copy_variable(Call& call) {
  const uint64_t value =
      find_variable(call, call.name.ends_with("env_s") && !is_named(call, "dup") ? 3 : 2).number();
  const Text text = value == 0 ? Text() : text_at(call, value, 1);
  const Value size = call.word(value == 0 ? 0 : text.size() + 1);
  if (is_named(call, "dup"))
    return store_result(call, 0, value == 0 ? size : new_text(call, text, unit_size(call))),
           store_result(call, 1, size), int_of(0);
  store_result(call, 0, size), give_text(call, text, call.pointer(1), call.pointer(2));
  return int_of(call.pointer(2) != 0 && call.pointer(2) < size.number() ? ERANGE : 0);
}

Value set_locale(Call& call) {
  const std::string name = call.pointer(1) == 0 ? "C" : string_argument(call, 1);
  if (name != "C")
    call.machine.report({Caveat::Kind::Gap, "the program sets a locale, and was given the C locale", ""});
  return lasting_text(call, "C", unit_size(call));
}

Value conventions(Call& call) {
  const uint64_t word = call.word_bytes();
  return call.word(call.lasting("conventions", 18 * word + 8, [&](uint64_t address) {
    for (uint64_t i = 0; i < 18; ++i)
      call.store_word(address + i * word + (i < 10 ? 0 : 8),
                      lasting_text(call, i % 10 == 0 ? "." : "", i < 10 ? 1 : 2));
    call.fill(address + 10 * word, 8, Value(INT8_MAX, 8));
  }));
}

} // namespace

std::span<const std::pair<std::string_view, unsigned>> runtime_variables() { return variables; }

void start_runtime(const Call& call) {
  const auto variable = [&](std::string_view name) { return call.runtime.variable(name); };
  for (int descriptor = 0; descriptor < 3; ++descriptor) {
    const Stream stream = Stream::create(call, descriptor, descriptor == 0 ? O_RDONLY : O_WRONLY);
    stream.set(Stream::unbuffered, descriptor == 2);
    stream.show_at(variable("_iob") + uint64_t{Stream::front_size(call.word_bits())} * descriptor);
    call.store_word(variable(variables[descriptor].first), stream.address());
    set_mode(call.machine.state(), descriptor, Mode::Text);
  }
  call.store_int(variable("__mb_cur_max"), 1), call.store_word(variable("_pctype"), variable("_ctype") + 2);
  for (uint64_t character = 0; character < 0x80; ++character)
    call.store(variable("_ctype") + 2 + 2 * character,
               ascii_type(Value(character, 16), character == '\t' ? 0x28 : UINT16_MAX));
}

Value invalid_parameter(Call& call, int error) {
  const uint64_t handler =
      call.once([&] { return call.set_errno(error), call.statics<Settings>().on_invalid_parameter; })
          .number();
  if (handler != 0) call.call_program(handler, {0, 0, 0, 0, 0});
  if (handler == 0 && !library_of(call).is_lenient)
    crash(call, SIGABRT, fmt::format("an invalid parameter of {}", call.name));
  return int_of(error);
}

StandInList start_functions() {
  return {
      {".start", start_program},
      {".end", end_process},
      {".set_variable", set_variable},
      {".exit", [](Call& call) { return exit_fully(call, call.frame().notes[0]); }},
      {"_cexit",
       [](Call& call) { return run_exit_handlers(call, call.word(0)), call.perform(".flush_all", {}); }},
      {"_amsg_exit", [](Call& call) { return call.system_call("exit_group", {255}); }},
      {"__getmainargs __wgetmainargs", get_arguments},
      {"__p___argc __p___argv __p___wargv __p___initenv __p___winitenv __p__environ __p__wenviron "
       "__p__acmdln __p__wcmdln __p__pgmptr __p__wpgmptr __p__fmode "
       "__p__commode __p___mb_cur_max __p__pctype __p__iob __p__timezone __p__daylight",
       variable_place},
      {"__timezone __daylight",
       [](Call& call) { return call.word(call.runtime.variable(call.name.substr(1))); }},
      {"__pctype_func", [](Call& call) { return call.word(call.runtime.variable("_ctype") + 2); }},
      {"__iob_func", [](Call& call) { return call.word(call.runtime.variable("_iob")); }},
      {"__acrt_iob_func",
       [](Call& call) {
         return call.word(call.runtime.variable("_iob") +
                          uint64_t{Stream::front_size(call.word_bits())} * dword(call, 0));
       }},
      {"_get_initial_narrow_environment",
       [](Call& call) { return call.word(call.load_word(call.runtime.variable("environ"))); }},
      {"_get_initial_wide_environment", [](Call& call) { return call.word(wide_environment(call)); }},
      {"_set_fmode",
       [](Call& call) {
         return call.store_int(call.runtime.variable("_fmode"), call.argument(0)), int_of(0);
       }},
      {"_errno", [](Call& call) { return call.word(call.errno_address()); }},
      {"_set_errno", [](Call& call) { return call.set_errno(call.integer(0)), int_of(0); }},
      {"_get_errno",
       [](Call& call) { return call.copy(call.pointer(0), call.errno_address(), 4), int_of(0); }},
      {"__doserrno", [](Call& call) { return call.word(call.own(ThreadBlock::system_error)); }},
      {"_initterm _initterm_e", run_table},
      {"_onexit", [](Call& call) { return call.runtime.functions.at("atexit")(call), call.argument(0); }},
      {"_initialize_onexit_table",
       [](Call& call) { return call.fill(call.pointer(0), 3 * call.word_bytes()), int_of(0); }},
      {"_register_onexit_function",
       [](Call& call) {
         return append_function(call, call.pointer(0), call.pointer(0) + call.word_bytes(), call.argument(1)),
                int_of(0);
       }},
      {"__dllonexit",
       [](Call& call) {
         return append_function(call, call.pointer(1), call.pointer(2), call.argument(0)), call.argument(0);
       }},
      {"_execute_onexit_table", run_exit_table},
      {"_register_thread_local_exe_atexit_callback",
       [](Call& call) {
         const Value callback = call.word(call.pointer(0));
         return call.statics<Settings>().on_exit_of_thread = {callback}, Value();
       }},
      {"signal", set_signal},
      {"raise",
       [](Call& call) {
         return deliver(call, call.integer(0))    ? int_of(0)
                : call.integer(0) == abort_signal ? abort_program(call)
                                                  : call.system_call("exit_group", {3});
       }},
      {"abort _purecall _invoke_watson _invalid_parameter_noinfo_noreturn __crtTerminateProcess",
       abort_program},
      {"terminate=?terminate@@YAXXZ=__std_terminate", terminate_program},
      {"set_terminate=?set_terminate@@YAP6AXXZP6AXXZ@Z", set_handler<&Settings::on_termination>},
      {"_assert _wassert", fail_assertion},
      {"_set_invalid_parameter_handler", set_handler<&Settings::on_invalid_parameter>},
      {"_invalid_parameter _invalid_parameter_noinfo", [](Call& call) { return invalid_parameter(call); }},
      {"_encode_pointer _decode_pointer", [](Call& call) { return call.argument(0); }},
      {"_putenv _wputenv", put_variable},
      {"_putenv_s _wputenv_s",
       [](Call& call) {
         return call_export(call, is_wide(call) ? "SetEnvironmentVariableW" : "SetEnvironmentVariableA",
                            {call.argument(0), call.argument(1)}),
                int_of(0);
       }},
      {"_wgetenv",
       [](Call& call) {
         const uint64_t value = find_variable(call, 0).number();
         const Text text = value == 0 ? Text() : text_at(call, value, 1);
         return value == 0 ? call.word(0)
                           : store_text(call, Heap(call).allocate(2 * text.size() + 2), text, 2);
       }},
      {"getenv_s _wgetenv_s _dupenv_s _wdupenv_s", copy_variable},
      {"setlocale _wsetlocale", set_locale},
      {"localeconv", conventions},
      {"_getpid", [](Call& call) { return call_export(call, "GetCurrentProcessId", {}); }},
      {"___mb_cur_max_func", gives<1>},
      {"__set_app_type _set_app_type __setusermatherr __lconv_init _configure_narrow_argv "
       "_configure_wide_argv _initialize_narrow_environment "
       "_initialize_wide_environment _set_new_mode _callnewh _configthreadlocale _c_exit _lock _unlock "
       "_lock_file _unlock_file _XcptFilter __CppXcptFilter _seh_filter_exe "
       "_seh_filter_dll _crt_debugger_hook _encoded_null ___lc_codepage_func _crt_at_quick_exit "
       "_set_abort_behavior _set_error_mode _tzset _CrtSetDbgFlag _CrtSetReportMode "
       "_CrtSetReportFile _CrtDumpMemoryLeaks __clean_type_info_names_internal __std_type_info_destroy_list "
       "__telemetry_main_invoke_trigger __telemetry_main_return_trigger",
       gives<0>},
  };
}

} // namespace clew::windows
