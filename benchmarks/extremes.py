"""Short inputs with extreme numbers, capped at 2 GB and 10 CPU seconds: `extremes.py N [SEED]`.

Input number i is written from the seed SEED + i, so `extremes.py 1 S` repeats one. Each fault is
printed as it is found, with the end of its output.
"""

import shlex
import sys
from collections import Counter
from pathlib import Path

sys.path[0] = str(Path(__file__).parents[1] / "tests")  # this script must not hide the package

from limits.capped import run  # noqa: E402
from limits.extremes import arguments  # noqa: E402

ENDINGS = ("answered", "refuted", "refused", "undecided")  # by exit status


def main(count, first=0):
    endings, seconds, megabytes = Counter(), [], 0
    for seed in range(first, first + count):
        outcome = run(arguments(seed))
        endings[outcome.fault or ENDINGS[outcome.status]] += 1
        seconds.append(outcome.seconds)
        megabytes = max(megabytes, outcome.megabytes)
        if outcome.fault:
            print(f"{outcome.fault}, seed {seed}: dpexact {shlex.join(arguments(seed))}")
            print(outcome.output[-2000:], flush=True)
    seconds.sort()
    print(f"{count} inputs: {', '.join(f'{n} {ending}' for ending, n in endings.most_common())}")
    median, high, most = (seconds[(count - 1) * share // 100] for share in (50, 99, 100))
    print(f"CPU seconds: median {median:.2f}, 99th centile {high:.1f}, most {most:.1f}")
    print(f"most memory: {megabytes:.0f} MB")
    return not set(endings) <= set(ENDINGS)


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
