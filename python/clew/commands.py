"""Clew's commands as functions.

Each keyword is the option of that name, with `_` for `-`; `clew COMMAND --help` describes them. A flag takes
True, an option that repeats takes a list, and one that is spelled like NAME=VALUE also takes a dict. The
functions raise `clew.Error` for a bad option or file, let other threads run, and stop at Ctrl-C.
"""

from __future__ import annotations

import functools
import json
import os
import re
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence

from clew import _native
from clew.plugins import Contract, Plugin, events_of
from clew.results import Bug, Explanation, Exploration, Replay, Run, Solution

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, TypeVar

    from typing_extensions import Unpack

    from clew._options import (
        BatchOptions,
        CommonOptions,
        CompareOptions,
        DriverOptions,
        ExploreOptions,
        LaunchOptions,
        ProfileOptions,
        ReplayOptions,
        SolveOptions,
        StabilityOptions,
        Text,
        TraceOptions,
    )

    # Each costs milliseconds, so only the functions that need them import them.
    from clew.batch_results import Batch
    from clew.driver_results import DriverBug, DriverStudy
    from clew.profile_results import Profile
    from clew.trace_results import Stability, Trace

    Result = TypeVar("Result")

_spellings = functools.cache(_native.spellings)


def _word(value: Any, spelling: str) -> bytes:
    if isinstance(value, bool):
        raise TypeError
    if isinstance(value, Contract):
        return str(value).encode()
    if not isinstance(value, int | float):
        return os.fsencode(value)
    is_address = spelling.startswith(("ADDR", "BASE", "PLACE", "RANGE"))
    return format(value, "#x" if is_address else "").encode()


def _values(value: Any, spelling: str) -> list[bytes]:
    if isinstance(value, Mapping) and (pair := re.fullmatch(r"(\w+)\[?(\W)(\w+)]?", spelling)):
        left, sign, right = pair.groups()
        return [_word(key, left) + sign.encode() + _word(item, right) for key, item in value.items()]
    return [_word(item, spelling) for item in (value if isinstance(value, list | tuple) else [value])]


def _option_words(command: str, options: Mapping[str, object]) -> Iterator[bytes]:
    for keyword, value in options.items():
        name = keyword.removesuffix("_").replace("_", "-")
        spelling = _spellings(command).get(name)
        if spelling is None or name == "json":
            raise TypeError(f"{command}() has no option {keyword!r}")
        if value is None:
            continue
        option = f"--{name}".encode()
        if not spelling:
            if not isinstance(value, bool):
                raise TypeError(f"{keyword} takes True or False, not {value!r}")
            yield from [option] * value
            continue
        try:
            words = _values(value, spelling)
        except TypeError:
            raise TypeError(f"{keyword} takes {spelling}, not {value!r}") from None
        if " " in spelling:
            if len(words) != len(spelling.split()):
                raise TypeError(f"{keyword} takes a tuple of {spelling}, not {value!r}")
            yield from [option, *words]
            continue
        for word in words:
            yield from [option + b"=" + word] if word else [option, word]


def _perform(
    command: str,
    path: Text | list[Text],
    args: Sequence[Text],
    options: Mapping[str, object],
    stdin: bytes = b"",
    plugins: Sequence[dict[str, object]] = (),
) -> tuple[Any, str]:
    if isinstance(args, str | bytes):
        raise TypeError("args is a list of the program's arguments")
    if not isinstance(stdin, bytes):
        raise TypeError(f"stdin takes bytes, not {stdin!r}")
    subjects = map(os.fsencode, path if isinstance(path, list) else [path])
    words = [
        *command.encode().split(),
        *(b"./" + name if name.startswith(b"-") else name for name in subjects),
    ]
    words += _option_words(command, options)
    if args:
        words += [b"--", *map(os.fsencode, args)]
    if command == "batch" or options.get("cluster"):
        # Ray and the clew program are those of this Python.
        os.environ.setdefault("CLEW_PYTHON", sys.executable)
    data, text, warning = _native.perform(words, stdin, options.get("output") is not None, list(plugins))
    if warning:
        warnings.warn(warning.strip(), RuntimeWarning, stacklevel=3)
    return json.loads(data), text


def _search(
    command: str,
    read: Callable[[Any, str], Result],
    program: Text | list[Text],
    args: Sequence[Text],
    options: Mapping[str, object],
) -> Result:
    given = options.get("plugin") or []
    listed = given if isinstance(given, list | tuple) else [given]
    errors: list[BaseException] = []
    plugins = [events_of(plugin, errors) for plugin in listed if isinstance(plugin, Plugin)]
    files = [plugin for plugin in listed if not isinstance(plugin, Plugin)]
    data, text = _perform(command, program, args, {**options, "plugin": files}, plugins=plugins)
    if data["status"] != "error":
        return read(data, text)
    if errors and not isinstance(errors[0], Exception):
        raise errors[0]
    error = _native.Error(data["message"])
    error.result = read(data, text)
    raise error from (errors[0] if errors else None)


def _folder(result: Solution | Bug | DriverBug | Text) -> Text:
    if isinstance(result, str | bytes | os.PathLike):
        return result
    if result.saved is None:
        raise _native.Error("the result has no saved input; give the command a folder as `output`")
    return result.saved


def solve(program: Text, args: Sequence[Text] = (), **options: Unpack[SolveOptions]) -> Solution:
    """Finds an input that reaches a goal, such as `find_output=b"granted"`.

    An argument "@sym:N" is symbolic. The answer is saved only if `output` names a folder.
    """
    return _search("solve", Solution.of, program, args, options)


def explore(program: Text, args: Sequence[Text] = (), **options: Unpack[ExploreOptions]) -> Exploration:
    """Generates tests, finds bugs and measures coverage.

    An argument "@sym:N" is symbolic. Files are written only if `output` names a folder.
    """
    return _search("explore", Exploration.of, program, args, options)


def run(
    program: Text, args: Sequence[Text] = (), *, stdin: bytes = b"", **options: Unpack[LaunchOptions]
) -> Run:
    """Runs a program concretely inside the sandbox, and collects what it writes."""
    return Run.of(_perform("run", program, args, options, stdin)[0])


def replay(result: Solution | Bug | DriverBug | Text, **options: Unpack[ReplayOptions]) -> Replay:
    """Runs a saved answer or bug again, with any injections, given the result or its folder."""
    return _search("replay", Replay.of, _folder(result), (), options)


def explain(result: Solution | Text, **options: Unpack[CommonOptions]) -> Explanation:
    """Lists the branches and input bytes that decided a saved answer, given its solution or its folder."""
    return Explanation.of(*_perform("explain", _folder(result), (), options))


def trace(
    program: Text, args: Sequence[Text] = (), *, stdin: bytes = b"", **options: Unpack[TraceOptions]
) -> Trace:
    """Runs a program concretely, and writes what it executes to the file `output`."""
    from clew.trace_results import Trace

    return Trace.of(*_perform("trace", program, args, options, stdin))


def stability(
    program: Text, args: Sequence[Text] = (), *, stdin: bytes = b"", **options: Unpack[StabilityOptions]
) -> Stability:
    """Runs a program or its `function` several times on one input, and explains where the runs part."""
    from clew.trace_results import Stability

    return Stability.of(*_perform("stability", program, args, options, stdin))


def profile(
    program: Text, args: Sequence[Text] = (), *, stdin: bytes | int = b"", **options: Unpack[ProfileOptions]
) -> Profile:
    """Finds the best and worst costs over all symbolic inputs, or measures one run if there are none.

    `stdin` is the bytes of standard input, or the bound of a symbolic one. An argument "@sym:N" is symbolic.
    """
    from clew.profile_results import Profile

    if isinstance(stdin, int):
        return Profile.of(*_perform("profile", program, args, {**options, "stdin": stdin}))
    return Profile.of(*_perform("profile", program, args, options, stdin))


def driver(module: Text, *others: Text, **options: Unpack[DriverOptions]) -> DriverStudy:
    """Finds bugs in a Linux driver, given its file or the name of one of Debian's, with no device."""
    from clew.driver_results import DriverStudy

    return DriverStudy.of(*_perform("driver", [module, *others], (), options))


def reverse(module: Text, *others: Text, **options: Unpack[DriverOptions]) -> DriverStudy:
    """Recovers a driver's registers and I/O. Its C is written only if `output` names a folder."""
    from clew.driver_results import DriverStudy

    return DriverStudy.of(*_perform("reverse", [module, *others], (), options))


def compare(first: Text, *others: Text, **options: Unpack[CompareOptions]) -> Stability:
    """Finds where recorded traces part, or the calls in them that begin at `start`."""
    from clew.trace_results import Stability

    return Stability.of(*_perform("compare", [first, *others], (), options))


def batch(targets: Text, **options: Unpack[BatchOptions]) -> Batch:
    """Runs the commands in the file `targets`, several at once, and saves their results in a folder."""
    from clew.batch_results import Batch

    return Batch.of(*_perform("batch", targets, (), options))
