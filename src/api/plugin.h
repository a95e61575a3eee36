// All that a plugin includes. See docs/plugins.md.
#pragma once

#include "analysis/plugins/plugin.h"
