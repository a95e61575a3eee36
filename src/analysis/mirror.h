// A cluster's workers see the files of the coordinator's sandbox. Each is copied when a guest first names it.
#pragma once

#include "os/linux/sandbox.h"

#include <functional>

namespace clew {

/// On the coordinator. Throws `UserError`.
std::string answer_from(const Sandbox& sandbox, std::string_view question);

/// Has every sandbox of this process show what `ask` gets from `answer_from`. The copies go into `folder`.
void mirror_sandbox(const std::string& folder, std::function<std::string(std::string_view)> ask);

} // namespace clew
