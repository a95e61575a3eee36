"""The errors and warnings for what angr or claripy has and Clew has not."""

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
        is_usual_convention = name == "cc" and type(value).__name__ == "SimCC"
        if value is not None and name not in harmless and not is_usual_convention:
            raise unsupported(f"the argument {name} of {owner}")


def warn(message: str) -> None:
    """Through angr's logger, which a script may have silenced."""
    import logging

    logging.getLogger("angr").warning(message)


def refuse_pickling(self: object) -> str:
    """A `__reduce__`."""
    raise TypeError(f"Clew does not provide pickling of a {type(self).__name__}")


class Partial:
    """Stands for a class of angr's, and says so when it is asked for what only that one has."""

    __slots__ = ()

    if not TYPE_CHECKING:

        def __getattr__(self, name):
            raise missing(type(self).__name__, name)
