// The result of `profile`, for programs and for people.
#pragma once

#include "analysis/profile/profile.h"

namespace clew {

std::string to_json(const Profile& profile);
std::string to_text(const Profile& profile);
/// These two need a profile that was made `with_details`, and the second `with_calls`. The page needs no
/// other file.
std::string to_html(const Profile& profile, const std::string& title);
/// Of the worst case.
std::string to_callgrind(const Profile& profile, const std::string& program);

/// Paths whose costs lie from `least` to `most`.
struct Bucket {
  uint64_t least, most, paths;
};
/// A few dozen of equal width, with the empty ones.
std::vector<Bucket> buckets_of(const CostRange& range);

// What the text and the page both say.
std::string verdict_of(const Profile& profile);
std::string_view standing_of(const Profile& profile, const CostRange& range);
std::string secrecy_text(const Secrecy& secrecy);
std::string hardware_text(const Hardware& hardware);
/// As people read it, such as "TLB misses".
std::string_view title_of(Metric metric);
/// With commas between thousands.
std::string grouped(uint64_t number);
/// What `part` is of `whole`, in percent.
double share_of(uint64_t part, uint64_t whole);

} // namespace clew
