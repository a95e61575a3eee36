"""Another name for `sim_options`."""

import sys

from clew import sim_options

sys.modules[__name__] = sim_options
