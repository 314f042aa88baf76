"""How much the second judge confirms, and its time beside the engine's."""

import time
from collections import Counter
from functools import partial
from pathlib import Path

from dpexact.language.documents import read_file
from dpexact.recheck import verdicts
from dpexact.verify.judge import judge_step
from dpexact.verify.run import check_documents

ROOT = Path(__file__).parents[1]


def measure(folder, thorough):
    recheck, seconds = verdicts.recheck, []

    def timed(*arguments):
        start = time.process_time()
        opinion = recheck(*arguments)
        seconds.append(time.process_time() - start)
        return opinion

    documents = [read_file(path) for path in sorted((ROOT / folder).glob("*.md"))]
    verdicts.recheck, start = timed, time.process_time()
    found = [r.verdict for r in check_documents(documents, partial(judge_step, thorough=thorough))]
    verdicts.recheck, engine = recheck, time.process_time() - start - sum(seconds)
    levels = Counter(v.recheck.level for v in found if v.status in ("proved", "refuted", "shown"))
    print(
        f"{folder}{' --recheck' * thorough}: {levels.total() - levels['none']} of {levels.total()}"
        f" confirmed, {levels['symbolic']} in symbols; {sum(seconds):.1f} s,"
        f" {sum(seconds) / engine:.0%} of the engine's time"
    )


if __name__ == "__main__":
    for thorough in (False, True):
        for folder in ("proofs", "tests/reach"):
            measure(folder, thorough)
