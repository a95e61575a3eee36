"""Records the queries of real searches, and times Bitwuzla and Z3 on them.

Run it with a Python that has both. Clew's time for a query is what all its attempts took during the search.
The peers get only the constraints that bear on it, and are not charged for reading them.
"""

import argparse
import random
import re
import shutil
import subprocess
import time
from collections import Counter
from pathlib import Path

import bitwuzla  # type: ignore[import-not-found]
import z3  # type: ignore[import-not-found]
from cases import corpus_cases, outside_cases, own_cases


def ask_bitwuzla(script: str, limit: float) -> tuple[str, float]:
    options = bitwuzla.Options()
    options.set(bitwuzla.Option.PRODUCE_MODELS, True)
    options.set(bitwuzla.Option.TIME_LIMIT_PER, int(limit * 1000))
    parser = bitwuzla.Parser(bitwuzla.TermManager(), options)
    parser.parse(script.replace("(check-sat)", ""), False, False)
    solver, start = parser.bitwuzla(), time.perf_counter()
    return str(solver.check_sat()), time.perf_counter() - start


def ask_z3(script: str, limit: float) -> tuple[str, float]:
    solver = z3.SolverFor("QF_FPBV" if "QF_BVFP" in script else "QF_BV")
    solver.set(timeout=int(limit * 1000))
    solver.from_string(script)
    start = time.perf_counter()
    return str(solver.check()), time.perf_counter() - start


def compare(queries: list[Path], limit: float) -> Counter[str]:
    """Microseconds by solver. A query that Clew left open counts as if it had run into the limit."""
    totals: Counter[str] = Counter()
    for query in queries:
        script = query.read_text()
        attempts = re.findall(r"(?m)^; (\w+) after (\d+) ns$", script)
        verdict = next((verdict for verdict, _ in attempts if verdict != "unknown"), None)
        spent = sum(int(nanoseconds) for _, nanoseconds in attempts) / 1e9
        totals["Clew"] += round(1e6 * (spent if verdict else max(spent, limit)))
        totals["open"] += verdict is None
        for name, ask in (("Bitwuzla", ask_bitwuzla), ("Z3", ask_z3)):
            answer, seconds = ask(script, limit)
            if verdict and answer not in (verdict, "unknown"):
                raise SystemExit(f"{name} says {answer} to {query}")
            totals[name] += round(seconds * 1e6)
    return totals


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="of the programs; by default all")
    parser.add_argument("--clew", type=Path, required=True)
    parser.add_argument("--scratch", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, help="also solve the challenge corpus in this folder")
    parser.add_argument("--clones", type=Path, help="and its public crackmes, from the clone in this folder")
    parser.add_argument("--sample", type=int, default=200, help="the most queries of one program")
    parser.add_argument("--seconds", type=float, default=5, help="for one query")
    given = parser.parse_args()
    scratch = given.scratch.resolve()
    scratch.mkdir(parents=True, exist_ok=True)
    cases = own_cases(scratch) + (corpus_cases(given.corpus.resolve(), scratch) if given.corpus else [])
    cases += outside_cases(given.corpus, given.clones, scratch) if given.clones else []
    totals: Counter[str] = Counter()

    def show(name: str, counts: Counter[str]) -> None:
        times = (f"{counts[solver] / 1000:10.1f}" for solver in ("Clew", "Bitwuzla", "Z3"))
        print(f"{name:20} {counts['queries']:8} {counts['open']:5}", *times, flush=True)

    print(f"{'':20} {'queries':>8} {'open':>5} {'Clew ms':>10} {'Bitwuzla':>10} {'Z3':>10}")
    for case in (case for case in cases if case.name in given.names or not given.names):
        folder = scratch / "queries" / case.name
        shutil.rmtree(folder, ignore_errors=True)
        search = ["solve", str(case.program), "--find-output", case.success, "--jobs=1", "--timeout=10"]
        dump = [f"--dump-queries={folder}", "--dump-conflicts=0"]
        subprocess.run(
            [given.clew.resolve(), *search, *dump, *case.options], cwd=scratch, capture_output=True
        )
        queries = sorted(folder.glob("*.smt2"))
        queries = random.Random(1).sample(queries, min(len(queries), given.sample))
        counts = compare(queries, given.seconds) + Counter(queries=len(queries))
        show(case.name, counts)
        totals += counts
    show("all", totals)


if __name__ == "__main__":
    main()
