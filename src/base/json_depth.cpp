#include "base/json_depth.h"

#include "base/error.h"
#include "base/text.h"

namespace clew {

void check_json_depth(std::string_view text, std::string_view name) {
  constexpr int64_t deepest = 64;
  int64_t depth = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    at += c == '\\';
    is_quoted ^= c == '"';
    if (!is_quoted) depth += (c == '[' || c == '{') - (c == ']' || c == '}');
    if (depth > deepest) throw UserError("the JSON of {} nests more than {} deep", escaped(name), deepest);
  }
}

} // namespace clew
