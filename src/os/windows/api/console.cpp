// The console, whose keys are standard input.
#include "base/text.h"
#include "os/linux/call.h"
#include "os/stand_ins/heap.h"
#include "os/windows/files.h"

namespace clew::windows {
namespace {

/// The process's component.
struct Console {
  std::vector<uint64_t> handles = {handle_of(0), handle_of(1), handle_of(2)};
  bool owes_line_feed = false;
  auto fields() { return std::tie(handles, owes_line_feed); }
};

/// Enter gives CR. Nothing at the end.
std::optional<Value> read_key(Call& call) {
  call.machine.report(
      {Caveat::Kind::Assumption,
       "the program reads the console, so standard input is typed there, with Enter for each newline", ""});
  if (!call.machine.branch(eq(read_raw(call, 0, call.scratch(0), 1), 1))) return std::nullopt;
  const Value key = resize(call.once([&] { return call.machine.load(call.word(call.scratch(0)), 1); }), 8);
  return call.machine.prefer(ne(key, '\n') & ne(key, '\r')) ? key : Value('\r', 8);
}

/// A real one would wait.
Value await_key(Call& call) {
  if (const std::optional<Value> key = read_key(call)) return *key;
  call.machine.end(
      {Ending::Kind::Stuck, {}, "the program waits for a key, and standard input is at its end"});
  Call::leave();
}

Value read_line(Call& call) {
  const uint32_t room = dword(call, 2);
  std::vector<Value> line;
  bool has_ended = call.statics<Console>().owes_line_feed;
  while (!has_ended && line.size() < room) {
    const std::optional<Value> key = read_key(call);
    if (!key) break;
    line.push_back(*key), has_ended = key->is('\r');
  }
  call.statics<Console>().owes_line_feed = has_ended && line.size() == room;
  if (has_ended && line.size() < room) line.emplace_back('\n', 8);
  if (is_wide(call))
    for (Value& character : line) character = to_wide(call, character);
  return store_units(call, call.pointer(1), line), store_result(call, 3, int_of(line.size())), int_of(1);
}

Value read_event(Call& call) {
  const Value key = to_wide(call, await_key(call));
  Record()
      .fields(4, {1, 1})
      .field(2, 1)
      .field(2, to_upper(call, key))
      .field(2, 0)
      .field(2, key)
      .field(4, 0)
      .store(call.machine, call.pointer(1));
  return store_result(call, 3, int_of(1)), int_of(1);
}

Value write_text(Call& call, int descriptor, const std::function<Text()>& make) {
  const Value size = call.once([&] {
    const std::vector<Value> bytes = utf8_bytes(call, make());
    const uint64_t block = stand_in::Heap(call).allocate(bytes.size());
    return store_units(call, block, bytes), call.frame().notes = {call.word(block)}, bytes.size();
  });
  const Value result = call.system_call("write", {descriptor, call.note(0), size});
  return stand_in::Heap(call).free(call.note(0)), result;
}

Value write_console(Call& call) {
  const int descriptor = descriptor_argument(call);
  const Value count = call.int_argument(2),
              result = is_wide(call)
                           ? write_text(call, descriptor,
                                        [&] { return load_units(call, call.pointer(1), 2, dword(call, 2)); })
                           : call.system_call("write", {descriptor, call.argument(1), count});
  return store_result(call, 3, count), succeeded(call, result);
}

/// It shows as a line of output, and its first button is pressed.
Value show_message(Call& call) {
  constexpr int first_buttons[] = {1, 1, 3, 6, 6, 4, 2, 1};
  const uint32_t buttons = dword(call, 3) & 7;
  if (buttons != 0)
    call.machine.report({Caveat::Kind::Gap, "only the first button of a message box was tried", ""});
  write_text(call, 1, [&] {
    Text text = call.pointer(1) == 0 ? Text() : text_argument(call, 1);
    return text.emplace_back('\n', 16), text;
  });
  return int_of(first_buttons[buttons]);
}

Value on_console(Call& call) {
  return is_console(call, descriptor_argument(call)) ? int_of(1) : fail(call, Error::InvalidHandle);
}

template <uint64_t... Halves>
Value describe_console(Call& call) {
  if (on_console(call).is(0)) return int_of(0);
  return Record().fields(2, {Halves...}).store(call.machine, call.pointer(1)), int_of(1);
}

Value standard_handle(Call& call) {
  const uint32_t index = -10 - dword(call, 0);
  if (index > 2) return fail(call, Error::InvalidHandle, -1);
  if (call.name == "GetStdHandle") return call.word(call.statics<Console>().handles[index]);
  const uint64_t handle = call.pointer(1);
  return call.statics<Console>().handles[index] = handle, int_of(1);
}

Value run_command(Call& call) {
  if (call.pointer(0) == 0) return int_of(1);
  const std::string command = lowered(string_argument(call, 0));
  const std::string_view word = std::string_view(command).substr(0, command.find_first_of(" >"));
  // These only act on the console.
  if (std::ranges::count(stand_in::words_of("pause cls color title chcp mode"), word) == 0 ||
      command.find_first_of("&|") != std::string::npos)
    call.machine.report(
        {Caveat::Kind::Gap,
         "the program runs the command " + escaped(command) + ", which was taken to do nothing and return 0",
         ""});
  return int_of(0);
}

} // namespace

ApiList console_api() {
  return {
      {"GetStdHandle", 1, standard_handle},
      {"SetStdHandle", 2, standard_handle},
      {"ReadConsole*", 5, read_line},
      {"ReadConsoleInput*", 4, read_event},
      {"WriteConsole*", 5, write_console},
      {"MessageBox*", 4, show_message},
      {"GetConsoleMode", 2, describe_console<3, 0>},
      {"GetConsoleCursorInfo", 2, describe_console<25, 0, 1, 0>},
      {"GetConsoleScreenBufferInfo", 2, describe_console<80, 25, 0, 0, 7, 0, 0, 79, 24, 80, 25>},
      {"FlushConsoleInputBuffer", 1, on_console},
      {"SetConsoleMode SetConsoleTextAttribute SetConsoleCursorPosition SetConsoleCursorInfo "
       "SetConsoleScreenBufferSize",
       2, on_console},
      {"SetConsoleWindowInfo", 3, on_console},
      {"FillConsoleOutputCharacter* FillConsoleOutputAttribute", 5, on_console},
      {"GetConsoleCP GetConsoleOutputCP", 0, gives<437>},
      {"SetConsoleCP SetConsoleOutputCP SetConsoleTitle* OutputDebugString*", 1, gives<1>},
      {"SetConsoleCtrlHandler Beep", 2, gives<1>},
      {"AllocConsole FreeConsole GetConsoleWindow", 0, gives<0>},
  };
}

StandInList console_functions() {
  return {{"_getch _getche", [](Call& call) { return resize(await_key(call), 32); }},
          {"_getwch _getwche", [](Call& call) { return to_wide(call, await_key(call)); }},
          {"_putch",
           [](Call& call) {
             return write_text(call, 1, [&] { return Text{call.int_argument(0) & 0xff}; }),
                    call.int_argument(0);
           }},
          {"_cputs _cputws",
           [](Call& call) { return write_text(call, 1, [&] { return text_argument(call, 0); }), int_of(0); }},
          {"_kbhit", gives<1>},
          {"system _wsystem", run_command}};
}

} // namespace clew::windows
