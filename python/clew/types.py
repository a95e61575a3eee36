"""Another name for `sim_type`."""

import sys

from clew import sim_type

sys.modules[__name__] = sim_type
