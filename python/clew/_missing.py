"""The errors for what angr or claripy has and Clew has not."""

TYPE_CHECKING = False


def missing(owner: str, name: str) -> AttributeError:
    """For a `__getattr__` to raise."""
    return AttributeError(f"Clew does not provide {owner}.{name}")


def unsupported(what: str) -> NotImplementedError:
    """For an argument or an option."""
    return NotImplementedError(f"Clew does not provide {what}")


def refuse(owner: str, arguments: dict[str, object], *harmless: str) -> None:
    """Raises for any of the keyword arguments that is set and could change a result."""
    for name, value in arguments.items():
        if value is not None and name not in harmless:
            raise unsupported(f"the argument {name} of {owner}")


class Partial:
    """Stands for a class of angr's, and says so when it is asked for what only that one has."""

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise missing(type(self).__name__, name)
