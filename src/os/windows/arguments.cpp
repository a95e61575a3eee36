#include "os/windows/arguments.h"

#include "os/linux/start.h"
#include "os/stand_ins/heap.h"
#include "os/stand_ins/variables.h"

namespace clew::windows {
namespace {

using stand_in::Heap;

/// The process's component: the arguments as the program was started with them.
struct Arguments {
  std::vector<Text> list; ///< bytes of the code page, which a NUL may end early; or else UTF-16
  std::vector<uint64_t> lines = {0, 0};
  auto fields() { return std::tie(list, lines); }
};

/// What the user typed is UTF-8, and what a search chooses is in the code page.
std::vector<Value> characters_of(const GuestBytes& bytes, const Input& input) {
  return input.bound || input.generated ? bytes.values() : text_of(bytes.numbers());
}

uint64_t new_string(const Call& call, std::vector<Value> characters, unsigned unit) {
  for (Value& character : characters)
    if (character.width() != 8 * unit)
      character = unit == 2 ? to_wide(call, character) : to_narrow(call, character);
  const uint64_t block = Heap(call).allocate_fresh((characters.size() + 1) * unit);
  return store_units(call, block, characters), block;
}

/// A null pointer comes after each list.
uint64_t new_table(const Call& call, const std::vector<std::vector<Text>>& lists, unsigned unit) {
  std::vector<Value> pointers;
  for (const std::vector<Text>& list : lists) {
    for (const Text& text : list) pointers.push_back(call.word(new_string(call, text, unit)));
    pointers.push_back(call.word(0));
  }
  const uint64_t table = Heap(call).allocate_fresh(pointers.size() * call.word_bytes());
  return store_units(call, table, pointers), table;
}

std::vector<Text> arguments_of(const Call& call) { return call.statics<Arguments>().list; }

void append_quoted(const Call& call, Text& line, const std::vector<Value>& characters, bool is_name) {
  const Value quote('"', 16), backslash('\\', 16);
  Text text;
  Value has_blank = Value::truth(is_name), has_quote = Value::truth(false);
  for (const Value character : characters) {
    if (call.machine.branch(eq(character, 0))) break;
    text.push_back(character.width() == 8 ? to_wide(call, character) : character);
    has_blank = has_blank | eq(character, ' ') | eq(character, '\t'),
    has_quote = has_quote | eq(character, '"');
  }
  if (!text.empty() && call.machine.prefer(~has_blank & ~has_quote))
    return void(line.insert(line.end(), text.begin(), text.end()));
  const bool is_quoted = text.empty() || call.machine.branch(has_blank);
  if (is_quoted) line.push_back(quote);
  size_t backslashes = 0;
  for (const Value character : text) {
    const bool is_special = !call.machine.prefer(ne(character, quote) & ne(character, backslash)),
               is_quote = is_special && call.machine.branch(eq(character, quote));
    if (is_quote) line.insert(line.end(), backslashes + 1, backslash);
    backslashes = is_special && !is_quote ? backslashes + 1 : 0;
    line.push_back(character);
  }
  if (is_quoted) line.insert(line.end(), backslashes, backslash), line.push_back(quote);
}

/// MinGW reads up to the first argument at every start, which must not fork. What lies beyond that is absent.
uint64_t start_of_command_line(const Call& call, unsigned unit) {
  Text line;
  append_quoted(call, line, arguments_of(call)[0], true);
  line.insert(line.end(), {Value(' ', 16), Value('"', 16)});
  if (unit == 1)
    for (Value& character : line) character = to_narrow(call, character);
  const uint64_t size = align_up(line.size() * unit, page_size),
                 end = map_region(call, size + page_size, Read | Write) + size;
  map_absence(call, "the variable that holds a symbolic command line, which only GetCommandLine gives", end);
  return store_units(call, end - line.size() * unit, line), end - line.size() * unit;
}

} // namespace

void start_arguments(const Call& call, const Launch& launch) {
  const ProgramStart invocation = program_start_of(call.machine, launch);
  const Text program = text_of(windows_path(call.runtime.system.sandbox.program_path()));
  call.statics<Arguments>().list = {program};
  for (size_t i = 0; i < launch.arguments.size(); ++i)
    call.statics<Arguments>().list.push_back(characters_of(invocation.arguments[i + 1], launch.arguments[i]));
  std::vector<Text> environment(launch.environment.size());
  for (size_t i = 0; i < environment.size(); ++i)
    environment[i] = characters_of(invocation.environment[i], launch.environment[i].input);
  const uint64_t count = invocation.arguments.size(),
                 table = new_table(call, {arguments_of(call), environment}, 1);
  call.statics<stand_in::Start>() = {count, table};
  const auto set = [&](std::string_view variable, uint64_t value) {
    call.store_word(call.runtime.variable(variable), value);
  };
  set("__argc", count), set("__argv", table);
  for (const char* variable : {"environ", "__initenv"})
    set(variable, table + (count + 1) * call.word_bytes());
  set("_pgmptr", new_string(call, program, 1)), set("_wpgmptr", new_string(call, program, 2));
  const bool is_symbolic = std::ranges::any_of(launch.arguments, &Input::is_symbolic);
  for (const unsigned unit : {1, 2})
    set(unit == 1 ? "_acmdln" : "_wcmdln",
        is_symbolic ? start_of_command_line(call, unit) : command_line(call, unit));
}

uint64_t wide_arguments(const Call& call) {
  const uint64_t variable = call.runtime.variable("__wargv");
  if (call.load_word(variable) == 0) call.store_word(variable, new_table(call, {arguments_of(call)}, 2));
  return call.load_word(variable);
}

uint64_t wide_environment(const Call& call) {
  const uint64_t table = new_table(call, {environment_entries(call)}, 2);
  return call.store_word(call.runtime.variable("_wenviron"), table), table;
}

uint64_t command_line(const Call& call, unsigned unit) {
  if (call.statics<Arguments>().lines[unit - 1] == 0) {
    Text line;
    for (const Text& argument : arguments_of(call)) {
      if (!line.empty()) line.emplace_back(' ', 16);
      append_quoted(call, line, argument, line.empty());
    }
    const uint64_t block = new_string(call, line, unit);
    call.statics<Arguments>().lines[unit - 1] = block;
  }
  return call.statics<Arguments>().lines[unit - 1];
}

std::vector<Text> environment_entries(const Call& call) {
  std::vector<Text> entries;
  for (uint64_t place = call.load_word(call.runtime.variable("environ")); call.load_word(place) != 0;
       place += call.word_bytes())
    entries.push_back(text_at(call, call.load_word(place), 1));
  return entries;
}

std::vector<Text> split_command_line(const Call& call, const Text& line) {
  const auto is = [&](size_t i, char character) {
    return i < line.size() && !call.machine.prefer(ne(line[i], character));
  };
  std::vector<Text> words;
  for (size_t i = 0;;) {
    while (is(i, ' ') || is(i, '\t')) ++i;
    if (i == line.size()) return words;
    Text word;
    for (bool is_quoted = false; i < line.size() && (is_quoted || !(is(i, ' ') || is(i, '\t')));) {
      size_t backslashes = 0;
      // In the program's name, a backslash means nothing.
      while (!words.empty() && is(i + backslashes, '\\')) ++backslashes;
      const bool meets_quote = is(i + backslashes, '"');
      word.insert(word.end(), meets_quote ? backslashes / 2 : backslashes, Value('\\', 16));
      i += backslashes;
      if (!meets_quote && backslashes != 0) continue;
      if (!meets_quote || backslashes % 2 == 1) {
        word.push_back(line[i++]);
        continue;
      }
      if (is_quoted && is(i + 1, '"')) word.push_back(line[i++]);
      is_quoted = !is_quoted, ++i;
    }
    words.push_back(std::move(word));
  }
}

} // namespace clew::windows
