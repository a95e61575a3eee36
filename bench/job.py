"""Does one job of the table through the Python package. Its argument is the job as JSON."""

import json
import sys

import clew


def main() -> None:
    command, subjects, options, arguments = json.loads(sys.argv[1])
    group, _, verb = command.rpartition(" ")
    first, *others = subjects
    if group == "net":
        if verb == "check":
            with open(others.pop()) as policies:
                others = [policies.read()]
        operands = [clew.net.load(other) for other in others] if verb == "diff" else others
        print(getattr(clew.net.load(first), verb)(*operands, **options))
        return
    call = getattr(clew.vm.Snapshot(subjects.pop(0)) if group == "vm" else clew, verb)
    result = call(*subjects, **options, **({"args": arguments} if arguments else {}))
    sys.stdout.buffer.write(result.output if verb == "run" else str(result).encode())


if __name__ == "__main__":
    main()
