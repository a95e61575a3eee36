"""The errors for what angr or claripy has and Clew has not."""


def missing(owner: str, name: str) -> AttributeError:
    """For a `__getattr__` to raise."""
    return AttributeError(f"Clew does not provide {owner}.{name}")
