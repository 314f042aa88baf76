"""Reading and printing: start-up against `import sympy`, and growth with the size of the input."""

import time

from timing import cold_seconds

from dpexact.language.documents import read_document
from dpexact.model.terms import unnamed
from dpexact.model.text import text

QUESTION = "let a, b > 0; X ~ Beta(a, b); Var[X]"


def claims(count):
    block = (
        "## Part {0}\n\n```dpexact\nX ~ Beta(a, {0})\nclaim E[X^2]/E[X] = (a+1)/(a+{0}+1)\n```\n"
    )
    return "```dpexact\nlet a > 0\n```\n" + "".join(block.format(j + 1) for j in range(count))


def indexed_parts(count):
    shapes = ", ".join(f"{j + 1}/2" for j in range(count))
    form = " + ".join(f"{j + 1} X[{j + 1}]" for j in range(count))
    return f"X[1..{count}] ~ Dirichlet({shapes})\nshow E[({form})^2]"


def named_parts(count):
    names = [f"X{j}" for j in range(count)]
    shapes = ", ".join(f"a{j}" for j in range(count))
    return f"let {shapes} > 0; ({', '.join(names)}) ~ Dirichlet({shapes}); show {'+'.join(names)}"


def seconds(source):
    """To read it, and to print its last step as a derived term."""
    start = time.process_time()
    document = read_document(source, "input")
    middle = time.process_time()
    text(unnamed(document.steps[-1].term), arrange=True)
    return middle - start, time.process_time() - middle


def main():
    reading = f"from dpexact.language.documents import read_question; read_question({QUESTION!r})"
    ours, peer = (cold_seconds("-c", code, repeats=3) for code in (reading, "import sympy"))
    print(f"a fresh process reads a question in {ours:.2f} s, {ours / peer:.2f} x import sympy")
    seconds(claims(1))
    for make, size in ((claims, 1000), (indexed_parts, 10_000), (named_parts, 10_000)):
        (small, _), (large, printing) = seconds(make(size // 10)), seconds(make(size))
        growth = f"{large / small:.1f} x a tenth as many"
        print(f"{size:,} {make.__name__}: read in {large:.2f} s, {growth}; print {printing:.2f} s")


if __name__ == "__main__":
    main()
