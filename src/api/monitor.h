// What Clew's own checks are written against, for `Plugin::monitor`. See docs/plugins.md.
#pragma once

#include "cpu/monitor.h"
