#include "loader/source_names.h"

#include <algorithm>
#include <cxxabi.h>
#include <memory>
#include <vector>

namespace clew {
namespace {

constexpr size_t nowhere = std::string_view::npos;

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != nowhere; at += to.size())
    text.replace(at, from.size(), to);
}

std::string demangled(std::string_view symbol) {
  // The demangler recurses, and a name is the guest's to choose.
  constexpr size_t longest = 1024;
  std::string text(symbol);
  if (!symbol.starts_with("_Z") || symbol.size() > longest) return text;
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), std::free);
  if (plain) text = plain.get();
  for (const char* version : {"[abi:cxx11]", "__cxx11::"}) replace_all(text, version, "");
  replace_all(text, "basic_string<char, std::char_traits<char>, std::allocator<char> >", "string");
  constexpr size_t rust_hash = std::string_view("::h0123456789abcdef").size();
  if (text.size() > rust_hash && text.rfind("::h") == text.size() - rust_hash && !text.ends_with(')') &&
      text.find_first_not_of("0123456789abcdef", text.size() - 16) == nowhere)
    text.resize(text.size() - rust_hash);
  return text;
}

/// Without what people spell in several ways.
std::string squeezed(std::string_view name) {
  std::string text(name);
  for (const char* noise : {"const ", " const", " ", "__cxx11::"}) replace_all(text, noise, "");
  replace_all(text, "(void)", "()");
  replace_all(text, "basic_string<char,std::char_traits<char>,std::allocator<char>>", "string");
  return text;
}

/// `name` without the brackets that end it, or that only a qualifier follows.
std::string_view without_brackets(std::string_view name, char open, char close) {
  const size_t last = name.rfind(close);
  if (last == nowhere || name.find(':', last) != nowhere) return name;
  for (size_t at = last + 1, depth = 0; at-- > 0;)
    if ((depth += (name[at] == close) - (name[at] == open)) == 0) return name.substr(0, at);
  return name;
}

/// Where the name starts: past the result's type, and then past each scope.
std::vector<size_t> starts_in(std::string_view bare) {
  std::vector<size_t> starts = {0};
  int depth = 0;
  for (size_t at = 0; at < bare.size() && !bare.substr(at).starts_with("operator"); ++at) {
    depth += (bare[at] == '<' || bare[at] == '(') - (bare[at] == '>' || bare[at] == ')');
    if (depth == 0 && bare[at] == ' ') starts = {at + 1};
    if (depth == 0 && bare.substr(at).starts_with("::")) starts.push_back(at + 2);
  }
  return starts;
}

/// A copy is entered as the function is; a part that was split off is not.
std::string_view original_of(std::string_view symbol) {
  if (symbol.find(".cold") != nowhere || symbol.find(".part.") != nowhere) return symbol;
  for (const std::string_view mark : {".constprop.", ".isra.", ".lto_priv.", ".llvm."})
    symbol = symbol.substr(0, symbol.find(mark));
  return symbol;
}

} // namespace

std::string source_name(std::string_view symbol) {
  const size_t suffix = symbol.starts_with("_Z") && symbol.find("..") == nowhere ? symbol.find('.') : nowhere;
  std::string full = demangled(symbol.substr(0, suffix));
  if (full == symbol) return full;
  const std::string_view bare = without_brackets(full, '(', ')');
  return std::string(bare.substr(bare.ends_with('>') ? starts_in(bare)[0] : 0))
      .append(suffix == nowhere ? "" : symbol.substr(suffix));
}

TypedName::TypedName(std::string_view text) : text_(squeezed(text)) {
  word_ = without_brackets(without_brackets(text, '(', ')'), '<', '>');
  word_ = word_.substr(word_.find_last_of(":~ *&") + 1);
  if (text.find("operator") != nowhere) word_ = {};
}

bool TypedName::names(std::string_view symbol, Scopes given) const {
  if (symbol.find(word_) == nowhere) return false;
  const std::string full = demangled(original_of(symbol));
  if (squeezed(full) == text_) return true;
  if (!symbol.starts_with("_Z") || symbol.starts_with("_ZT") || symbol.starts_with("_ZG")) return false;
  const std::string_view bare = without_brackets(full, '(', ')');
  std::vector<size_t> starts = starts_in(bare);
  if (given == Scopes::All) starts.resize(1);
  return std::ranges::any_of(starts, [&](size_t start) {
    const auto is_typed = [&](std::string_view form) {
      return start < form.size() && squeezed(form.substr(start)) == text_;
    };
    return is_typed(full) || is_typed(bare) || is_typed(without_brackets(bare, '<', '>'));
  });
}

} // namespace clew
