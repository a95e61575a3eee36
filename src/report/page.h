// The page has no script, and its policy allows none, so nothing from the guest can ever run in it.
#pragma once

#include <string>
#include <vector>

namespace clew {

/// Text that is safe to print, as it stands in an element.
std::string html(std::string_view text);
/// A titled list; nothing if it is empty.
std::string items(std::string_view title, const std::vector<std::string>& sentences);

class HtmlPage {
public:
  explicit HtmlPage(std::string title) : title_(std::move(title)) {}

  /// A section, unless it is empty.
  void add(std::string_view id, std::string_view title, const std::string& markup);
  std::string finish(std::string_view verdict) const;

private:
  std::string title_, links_, body_;
};

} // namespace clew
