// getopt and getopt_long, as GNU has them: options may come after other arguments, except for
// musl's getopt.
#include "os/stand_ins/heap.h"
#include "os/stand_ins/stream.h"

namespace clew::stand_in {
namespace {

using libc::concrete_chunk;
using libc::Rope;

constexpr const char* lacking = "option requires an argument";

/// The process's component.
struct Progress {
  uint64_t cluster = 0;               ///< the next of several letters after one dash, or 0
  int first_other = 1, end_other = 1; ///< the arguments that have been passed over
  auto fields() { return std::tie(cluster, first_other, end_other); }
};

/// Works on copies, since it forks.
class Parser {
public:
  explicit Parser(Call& call)
      : call_(call), count_(call.integer(0)), index_(static_cast<int>(call.load(variable("optind"), 4))),
        letters_(call.fixed_string(call.pointer(2))), progress_(call.statics<Progress>()) {
    for (int i = 0; i < count_; ++i)
      arguments_.push_back(call.load_word(call.pointer(1) + i * call.word_bytes()));
    if (letters_.starts_with('+') || letters_.starts_with('-')) ordering_ = letters_[0], letters_.erase(0, 1);
    if (ordering_ == 0 && call.imitates_musl() && call.name == "getopt") ordering_ = '+';
    if (index_ == 0) index_ = 1, progress_ = {};
  }

  Value next() {
    if (progress_.cluster == 0 || is(progress_.cluster, 0)) {
      progress_.cluster = 0;
      if (!find_option()) return int_of(-1);
      const uint64_t word = arguments_[index_];
      if (!is_option(word)) return argument_ = arguments_[index_++], int_of(1);
      if (call_.name == "getopt_long" && call_.pointer(3) != 0 && is(word + 1, '-'))
        return long_option(word + 2);
      progress_.cluster = word + 1;
    }
    return short_option();
  }

  /// Gives the message to print, in the heap; or 0.
  uint64_t commit() const {
    const bool is_quiet =
        message_.empty() || letters_.starts_with(':') || call_.load(variable("opterr"), 4) == 0;
    const uint64_t message = is_quiet ? 0 : Heap(call_).duplicate(libc::joined(call_.machine, message_));
    for (int i = 0; i < count_; ++i)
      if (const uint64_t place = call_.pointer(1) + i * call_.word_bytes();
          call_.load_word(place) != arguments_[i])
        call_.store_word(place, arguments_[i]);
    call_.store_int(variable("optind"), index_);
    call_.store_word(variable("optarg"), argument_);
    for (const auto& [address, value] : stores_) call_.store_int(address, value);
    call_.statics<Progress>() = progress_;
    return message;
  }

private:
  uint64_t variable(std::string_view name) const { return call_.runtime.variable(name); }
  Value byte(uint64_t address) const {
    return call_.machine.simplify(call_.machine.load(call_.word(address), 1));
  }
  bool is(uint64_t address, char wanted) const { return call_.machine.branch(eq(byte(address), wanted)); }
  bool is_option(uint64_t word) const { return is(word, '-') && !is(word + 1, 0); }

  /// Moves the options that have been seen before the other arguments.
  void gather() {
    int& first = progress_.first_other;
    if (first == progress_.end_other) return void(first = index_);
    std::rotate(arguments_.begin() + first, arguments_.begin() + progress_.end_other,
                arguments_.begin() + index_);
    first += index_ - progress_.end_other;
  }

  bool find_option() {
    if (index_ < 0 || index_ > count_) return false;
    int &first = progress_.first_other, &end = progress_.end_other;
    first = std::min(first, index_), end = std::min(end, index_);
    gather();
    while (ordering_ == 0 && index_ < count_ && !is_option(arguments_[index_])) ++index_;
    end = index_;
    if (index_ < count_ && is(arguments_[index_], '-') && is(arguments_[index_] + 1, '-') &&
        is(arguments_[index_] + 2, 0))
      ++index_, gather(), end = index_ = count_;
    if (index_ == count_) return index_ = first != end ? first : index_, false;
    return ordering_ == '-' || is_option(arguments_[index_]);
  }

  Value reject(Value option, Rope message, bool lacks_argument = false) {
    message_ = std::move(message);
    message_.insert(message_.begin(), {call_.loose_text(arguments_[0]), concrete_chunk(": ")});
    stores_.emplace_back(variable("optopt"), option);
    return int_of(lacks_argument && letters_.starts_with(':') ? ':' : '?');
  }

  Value short_option() {
    const uint64_t place = progress_.cluster++;
    const Value letter = byte(place);
    const bool is_last = is(progress_.cluster, 0);
    index_ += is_last;
    const auto quoting = [&](const std::string& in_glibc, const std::string& in_musl) {
      const bool is_musl = call_.imitates_musl();
      return Rope{concrete_chunk(is_musl ? in_musl + ": " : in_glibc + " -- '"),
                  {{letter}, {1, 32}},
                  concrete_chunk(is_musl ? "\n" : "'\n")};
    };
    const auto known = std::ranges::find_if(
        letters_, [&](char each) { return each != ':' && each != ';' && is(place, each); });
    if (known == letters_.end())
      return reject(resize_signed(letter, 32), quoting("invalid option", "unrecognized option"));
    const std::string_view colons(known + 1, letters_.end());
    if (!colons.starts_with(':')) return int_of(*known);
    const uint64_t rest = std::exchange(progress_.cluster, 0);
    if (!is_last) return argument_ = rest, ++index_, int_of(*known);
    if (colons.starts_with("::")) return int_of(*known);
    if (index_ == count_) return reject(int_of(*known), quoting(lacking, lacking), true);
    return argument_ = arguments_[index_++], int_of(*known);
  }

  struct Option {
    std::string name;
    uint64_t takes, flag, value;
    int index;
  };

  /// The one of that name, or else all that start so.
  std::vector<Option> options_for(uint64_t name, size_t length) const {
    const unsigned word = call_.word_bytes();
    std::vector<Option> found;
    for (uint64_t entry = call_.pointer(3), index = 0; call_.load_word(entry) != 0;
         entry += 4 * word, ++index) {
      const Option option{call_.fixed_string(call_.load_word(entry)), call_.load(entry + word, 4),
                          call_.load_word(entry + 2 * word), call_.load(entry + 3 * word, 4),
                          static_cast<int>(index)};
      Value matches = Value::truth(length <= option.name.size());
      for (size_t i = 0; i < length && !matches.is(0); ++i)
        matches = matches & eq(byte(name + i), option.name[i]);
      if (!call_.machine.branch(matches)) continue;
      if (length == option.name.size()) return {option};
      if (found.empty() || call_.imitates_musl() ||
          std::tie(option.takes, option.flag, option.value) !=
              std::tie(found[0].takes, found[0].flag, found[0].value))
        found.push_back(option);
    }
    return found;
  }

  Value long_option(uint64_t name) {
    size_t length = 0;
    while (!is(name + length, 0) && !is(name + length, '=')) ++length;
    const std::vector<Option> found = options_for(name, length);
    ++index_;
    if (found.size() != 1) {
      if (call_.imitates_musl())
        return reject(int_of(0),
                      {concrete_chunk(found.empty() ? "unrecognized option: " : "option is ambiguous: "),
                       call_.loose_text(name), concrete_chunk("\n")});
      std::string rest = found.empty() ? "'" : "' is ambiguous; possibilities:";
      for (const Option& option : found) rest += " '--" + option.name + "'";
      return reject(int_of(0), {concrete_chunk(found.empty() ? "unrecognized option '--" : "option '--"),
                                call_.loose_text(name), concrete_chunk(rest + '\n')});
    }
    const Option& option = found[0];
    const bool has_value = is(name + length, '=');
    if (has_value ? option.takes == 0 : option.takes == 1 && index_ == count_) {
      const std::string message =
          call_.imitates_musl()
              ? (has_value ? "option does not take an argument" : lacking) + (": " + option.name)
              : "option '--" + option.name + (has_value ? "' doesn't allow" : "' requires") + " an argument";
      return reject(int_of(option.value), {concrete_chunk(message + '\n')}, !has_value);
    }
    argument_ = has_value ? name + length + 1 : option.takes == 1 ? arguments_[index_++] : 0;
    if (call_.pointer(4) != 0) stores_.emplace_back(call_.pointer(4), int_of(option.index));
    if (option.flag != 0) stores_.emplace_back(option.flag, int_of(option.value));
    return int_of(option.flag != 0 ? 0 : option.value);
  }

  Call& call_;
  int count_, index_;
  std::string letters_;
  char ordering_ = 0;
  Progress progress_;
  std::vector<uint64_t> arguments_;
  uint64_t argument_ = 0;
  std::vector<std::pair<uint64_t, Value>> stores_;
  Rope message_;
};

Value get_option(Call& call) {
  const Value result = call.once([&] {
    Parser parser(call);
    const Value option = parser.next(), message = call.word(parser.commit());
    return call.frame().notes = {message}, option;
  });
  if (call.note(0) != 0) complain(call, [&] { return Rope{call.loose_text(call.note(0))}; });
  return Heap(call).free(call.note(0)), result;
}

} // namespace

StandInList option_functions() { return {{"getopt getopt_long", get_option}}; }

} // namespace clew::stand_in
