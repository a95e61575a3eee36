#include "cli/cc.h"

#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vector>

namespace clew {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view header =
#include "embedded/klee/klee.h.inc"
    ;
constexpr std::string_view runtime =
#include "embedded/runtime.c.inc"
    ;

int run(std::vector<std::string> command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, words[0], nullptr, nullptr, words.data(), environ))
    throw UserError("cannot run the compiler {}: {}; name one with --compiler", escaped(command[0]),
                    std::strerror(error));
  int status = 0;
  if (waitpid(child, &status, 0) != child || !WIFEXITED(status))
    throw UserError("the compiler {} was killed", escaped(command[0]));
  return WEXITSTATUS(status);
}

} // namespace

CommandHelp cc_help() {
  return {.name = "clew cc",
          .summary = cc_summary,
          .usage = " [--compiler NAME] FILE... [the compiler's options]",
          .examples = "clew cc get_sign.c -o get_sign\n"
                      "clew explore ./get_sign --output out\n"
                      "KTEST_FILE=out/ktests/test000001.ktest ./get_sign",
          .options = {
              {.name = "FILE",
               .text = "C, C++, LLVM bitcode, an object or a library. It is built with -g, <klee/klee.h>, "
                       "KLEE's functions, and a main for LLVMFuzzerTestOneInput",
               .group = "Arguments"},
              {.name = "--compiler",
               .value = "NAME",
               .text = "It must come first (default: cc or c++, or for bitcode clang or clang++)",
               .group = "Options"}}};
}

int build_harness(std::span<const std::string> words) {
  std::string compiler;
  if (words[0] == "--compiler") {
    if (words.size() < 3) throw UserError("--compiler takes a name, and then the files");
    compiler = words[1];
    words = words.subspan(2);
  }
  const auto has_ending = [&](std::initializer_list<std::string_view> endings) {
    return std::ranges::any_of(words, [&](const fs::path& word) {
      return std::ranges::count(endings, word.extension().native()) != 0;
    });
  };
  const auto has_option = [&](std::initializer_list<std::string_view> options) {
    return std::ranges::find_first_of(words, options) != words.end();
  };
  const bool is_cpp =
      has_ending({".cpp", ".cc", ".cxx", ".C", ".c++"}) || compiler.find("++") != std::string::npos;
  if (compiler.empty())
    compiler = has_ending({".bc", ".ll"}) || has_option({"-emit-llvm"}) ? is_cpp ? "clang++" : "clang"
               : is_cpp                                                 ? "c++"
                                                                        : "cc";

  const ScratchFolder scratch(fs::temp_directory_path() / "clew-cc");
  make_folder(scratch.path + "/klee");
  write_file(scratch.path + "/klee/klee.h", header);
  std::vector<std::string> command = {compiler, "-g", "-I", scratch.path, "-I", scratch.path + "/klee"};
  command.insert(command.end(), words.begin(), words.end());
  if (!has_option({"-c", "-S", "-E", "-M", "-MM", "-fsyntax-only"})) {
    command.push_back(scratch.path + (is_cpp ? "/runtime.cpp" : "/runtime.c"));
    write_file(command.back(), runtime);
  }
  return run(std::move(command));
}

} // namespace clew
