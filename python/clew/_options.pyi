"""The types of the commands' keywords. A test compares them with the command line's options."""

from collections.abc import Mapping, Sequence
from os import PathLike
from typing import Literal, TypeAlias, TypedDict

from clew.plugins import Contract, Plugin

Text: TypeAlias = str | bytes | PathLike[str]
_Texts: TypeAlias = Text | Sequence[Text]
_Place: TypeAlias = str | int
_Places: TypeAlias = _Place | Sequence[_Place]
_Pairs: TypeAlias = _Texts | Mapping[str, Text | int] | Mapping[int, Text | int]

class CommonOptions(TypedDict, total=False):
    sysroot: Text | None
    mount: _Pairs
    timeout: float | None
    max_memory: int | str | None
    jobs: int | None
    no_jit: bool
    no_summaries: bool
    no_merge: bool
    no_cache: bool

class ReplayOptions(CommonOptions, total=False):
    plugin: Text | Plugin | Sequence[Text | Plugin]

class LaunchOptions(CommonOptions, total=False):
    no_libs: bool
    argv0: Text
    env: _Pairs
    seed: int
    call: _Place
    param: Text | int | Sequence[Text | int]
    start: _Place
    skip: _Places
    return_: _Pairs
    image_base: int | str
    symbols: _Texts
    arch: str
    base: int | str
    entry: int | str
    ram: _Places
    device: _Places
    console: int | str

class LongRunOptions(LaunchOptions, total=False):
    checkpoint: Text
    resume: Text
    cluster: str

class SearchOptions(LongRunOptions, total=False):
    stdin: int
    file: _Pairs
    connection: int
    datagram: int | Sequence[int]
    symbolic_region: _Pairs
    strategy: Literal["fair", "dfs", "bfs", "random-path"]
    no_link: str | Sequence[str]
    no_lane: str | Sequence[str]
    solver: str
    cross_check: bool
    dump_queries: Text
    dump_conflicts: int
    unit: _Texts
    consistency: Literal["sc-ce", "sc-ue", "sc-se", "lc", "rc-oc", "rc-cc"]
    contract: str | Contract | Sequence[str | Contract]
    contracts: _Texts
    no_built_in_contracts: bool
    max_injections: int
    stdin_file: Text
    symbolic: _Texts
    touch: _Texts
    influence: _Texts
    fork_limit: int | _Pairs
    kill_polling: int
    plugin: Text | Plugin | Sequence[Text | Plugin]
    output: Text | None

class SolveOptions(SearchOptions, total=False):
    find_output: _Texts
    find: _Places
    find_exit: int
    find_crash: bool
    find_return: int | str
    check_condition_at: _Pairs
    finish_on_nonfalse_cond: bool
    target_string: _Pairs
    target_string_file: _Pairs
    target_no_prune: bool
    avoid_output: _Texts
    avoid: _Places
    end: _Places
    shape: str
    prefix: Text
    suffix: Text
    alphabet: _Texts
    answers: int
    unique: bool
    stage: _Places
    sample: Text
    stage_graph: Text
    html: Text

class ExploreOptions(SearchOptions, total=False):
    sym_arg: int | Sequence[int]
    sym_args: tuple[int, int, int]
    sym_stdin: int
    sym_files: tuple[int, int]
    check: str | Sequence[str]
    all_paths: bool
    stop_at_bug: bool
    end: _Places
    seeds: _Texts
    only_seeds: bool
    sync: Text
    no_tests: bool
    ktest: bool
    allow_incomplete: bool

class TraceOptions(LaunchOptions, total=False):
    module: _Texts
    range: _Places
    function: _Place
    split: bool
    inputs: _Texts
    format: Literal["instrace", "blocks", "calls", "drcov", "tenet", "compact"]
    output: Text
    reduce: Text
    allow_incomplete: bool

class StabilityOptions(LaunchOptions, total=False):
    function: _Place
    inputs: _Texts
    module: _Texts
    runs: int
    pin: _Texts
    reset: _Places | Mapping[str, int] | Mapping[int, int]
    warm_up: int
    html: Text
    allow_incomplete: bool

class ProfileOptions(LongRunOptions, total=False):
    file: _Pairs
    connection: int
    datagram: int | Sequence[int]
    symbolic_region: _Pairs
    shape: str
    prefix: Text
    suffix: Text
    alphabet: _Texts
    function: _Place
    calls: int
    end: _Places
    metric: str
    secret: str | Sequence[str]
    cache: _Pairs
    tlb: str
    page_size: int | str
    html: Text
    callgrind: Text
    allow_incomplete: bool

class BatchOptions(TypedDict, total=False):
    timeout: float | None
    max_memory: int | str | None
    jobs: int | None
    cluster: str
    output: Text
    allow_incomplete: bool

class CompareOptions(CommonOptions, total=False):
    start: int | str
    end: int | str
    html: Text
    allow_incomplete: bool
    output: Text

class DriverOptions(TypedDict, total=False):
    snapshot: Text
    bar: str | Sequence[str]
    default_parameters: bool
    tries: int
    coverage: float | None
    timeout: float | None
    max_memory: int | str | None
    jobs: int | None
    seed: int
    no_jit: bool
    output: Text
    allow_incomplete: bool
