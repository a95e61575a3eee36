// Runs each summary on symbolic input, and compares what its paths write with the real program's output.
#include "os/libc/summaries.h"

#include "base/files.h"
#include "base/random.h"
#include "base/text.h"
#include "os/input/inputs.h"
#include "os/linux/linux.h"

#include <doctest/doctest.h>
#include <set>
#include <sstream>

using namespace clew;

namespace {

struct Subject {
  std::string program;
  std::string emulator; ///< the command that goes before it, if it is foreign
  bool no_libs = false, with_summaries = true;
  unsigned paths = 12; ///< of each call
};

std::string run_natively(const Subject& subject, const Launch& launch) {
  const std::string input = launch.program + ".stdin";
  write_file(input, launch.standard_input.bytes);
  std::string command = subject.emulator + ' ' + shell_word(launch.program), output;
  for (const Input& argument : launch.arguments) command += ' ' + shell_word(argument.bytes);
  std::FILE* pipe = popen((command + " 2>&1 <" + shell_word(input)).c_str(), "r");
  for (int byte; (byte = std::fgetc(pipe)) != EOF;) output += static_cast<char>(byte);
  pclose(pipe);
  return output;
}

struct Written {
  std::vector<Chunk> chunks;
  auto fields() { return std::tie(chunks); }
};

class Comparison final : Observer {
public:
  explicit Comparison(const Subject& subject)
      : subject_(subject), launch_{.program = CLEW_GUESTS "/" + subject.program, .no_libs = subject.no_libs},
        kernel_(launch_), translator_(kernel_.arch()) {}

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    std::istringstream lines(run_natively(subject_, launch_));
    for (std::string name; lines >> name;) all.push_back(name);
    return all;
  }

  /// Returns how many inputs were compared.
  size_t compare(size_t number) {
    HookTable hooks;
    kernel_.add_hooks(hooks);
    ResolverWatch resolvers(hooks);
    Summaries summaries(kernel_.system(), hooks, resolvers, true);
    std::vector<Observer*> observers = {this};
    if (subject_.with_summaries) observers.push_back(&summaries);
    Machine machine({.translator = translator_,
                     .kernel = kernel_,
                     .stop = stop_,
                     .hooks = &hooks,
                     .observers = observers});
    Launch launch = launch_;
    launch.arguments = {{std::to_string(number)}, {.bound = 6}, {.bound = 2}};
    launch.standard_input.bound = 14;
    std::vector<std::unique_ptr<State>> waiting;
    waiting.push_back(kernel_.start(machine, launch));
    size_t compared = 0;
    for (unsigned paths = 0; paths < subject_.paths && !waiting.empty(); ++paths) {
      std::swap(waiting[random_.below(waiting.size())], waiting.back());
      const std::unique_ptr<State> state = std::move(waiting.back());
      waiting.pop_back();
      Pause pause = Pause::Forked;
      while (pause == Pause::Forked || pause == Pause::Budget) pause = machine.run(*state, 1 << 20);
      for (auto& fork : std::exchange(machine.forks(), {})) waiting.push_back(std::move(fork));
      if (pause == Pause::Ended)
        CHECK_MESSAGE(state->ending->kind != Ending::Kind::Unsupported, state->ending->detail);
      for (unsigned samples = 0; pause == Pause::Ended && samples < (paths == 0 ? subject_.paths : 2);
           ++samples)
        compared += compare_sample(machine, launch);
    }
    return compared;
  }

  std::set<std::string> recognised;

private:
  void on_output(Machine& machine, int /*stream*/, std::span<const Value> bytes, Value count) override {
    machine.state().components.edit<Written>().chunks.push_back({{bytes.begin(), bytes.end()}, count});
  }

  void on_caveat(Machine& /*machine*/, const Caveat& caveat) override {
    constexpr std::string_view mark = "taken for ";
    const size_t start = caveat.what.find(mark);
    if (start != std::string::npos)
      recognised.insert(caveat.what.substr(start + mark.size(), caveat.what.find(',') - start - mark.size()));
  }

  char random_byte() {
    constexpr std::string_view telling = "0011179aaAfxZ--+ \t\n,";
    return random_.one_in(8) ? static_cast<char>(1 + random_.below(255))
                             : telling[random_.below(telling.size())];
  }

  /// Steers the model towards random input, as far as the path allows.
  bool compare_sample(Machine& machine, const Launch& launch) {
    PathCondition& path = machine.state().path;
    const PathCondition original = path;
    const auto wish = [&](Value condition) {
      return machine.solver().assume(path, condition, 1000) == Verdict::Sat;
    };
    const InputTerms terms = input_terms(machine);
    bool is_real = true;
    for (const std::vector<Value>& string : terms.strings) {
      // A shell drops a newline at the end of a word that it has to compute.
      for (size_t i = 0; i < string.size(); ++i)
        is_real = is_real && wish(ne(string[i], '\n') &
                                  (i == 0 ? Value::truth(true) : ne(string[i - 1], 0) | eq(string[i], 0)));
      for (const Value byte : string) wish(eq(byte, random_.one_in(6) ? 0 : random_byte()));
    }
    for (const Value length : terms.lengths) wish(eq(length, random_.below(6)));
    for (const Value byte : input_terms(machine).bytes) wish(eq(byte, random_byte()));

    std::string output;
    for (const auto& [bytes, count] : machine.state().components.edit<Written>().chunks)
      for (const Value byte : std::span(bytes).first(path.model().evaluate(count)))
        output += static_cast<char>(path.model().evaluate(byte));
    const Launch sample = concrete_launch(machine, launch);
    path = original;
    INFO(escaped(sample.arguments[1].bytes), " | ", escaped(sample.arguments[2].bytes), " | ",
         escaped(sample.standard_input.bytes));
    if (is_real) CHECK(escaped(output) == escaped(run_natively(subject_, sample)));
    return is_real;
  }

  Subject subject_;
  Launch launch_;
  Linux kernel_;
  Translator translator_;
  StopFlag stop_;
  Random random_{1};
};

std::set<std::string> compare_all(const Subject& subject) {
  Comparison comparison(subject);
  const std::vector<std::string> names = comparison.names();
  REQUIRE(names.size() > 15);
  for (size_t number = 0; number < names.size(); ++number) {
    INFO(subject.program, " ", names[number]);
    // Stand-ins have a heap of their own.
    if (!subject.no_libs || names[number] != "malloc") CHECK(comparison.compare(number) >= 2);
  }
  return comparison.recognised;
}

} // namespace

TEST_CASE("summaries agree with the real C library") {
  compare_all({"calls-dynamic"});
  compare_all({.program = "calls-i686", .paths = 6});
  compare_all({.program = "calls-musl", .paths = 6});
}

TEST_CASE("summaries agree with the real C++ library") { compare_all({.program = "streams", .paths = 24}); }

TEST_CASE("stand-ins agree with the real C library, with and without summaries") {
  compare_all({.program = "calls-dynamic", .no_libs = true, .paths = 4});
  compare_all({.program = "calls-dynamic", .no_libs = true, .with_summaries = false, .paths = 8});
}

TEST_CASE("in a stripped static program they are recognised, and agree too") {
  for (const Subject& subject :
       {Subject{.program = "calls-stripped", .paths = 6},
        Subject{.program = "calls-i686-stripped", .paths = 4},
        Subject{.program = "calls-musl-stripped", .paths = 4},
        Subject{.program = "calls-mips-stripped", .emulator = "qemu-mips", .paths = 3}}) {
    const std::set<std::string> recognised = compare_all(subject);
    for (const std::string name :
         {"strlen", "strcmp", "strncmp", "memcmp", "memchr", "strchr", "strcspn", "strcpy", "strtol",
          "strtoul", "scanf", "sscanf", "printf", "sprintf", "puts", "fgets", "fread", "getchar"})
      CHECK_MESSAGE(recognised.contains(name), subject.program, " ", name);
  }
}
