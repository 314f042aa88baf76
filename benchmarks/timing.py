"""The processor time of a fresh interpreter."""

import resource
import subprocess
import sys


def cold_seconds(*arguments, repeats=1):
    """The least over some runs of Python with these arguments."""

    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    def once():
        before = used()
        subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL)
        return used() - before

    return min(once() for _ in range(repeats))
