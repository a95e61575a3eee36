"""Where scripts import it from."""

from clew.sim_procedure import UserHook as UserHook
