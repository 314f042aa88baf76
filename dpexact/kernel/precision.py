"""The one owner of FLINT's process-wide precision."""

from threading import RLock

from flint import ctx

_lock = RLock()


class working_precision:
    """Run a block at `bits` of precision (and `terms` of series), then restore the caller's."""

    __slots__ = ("bits", "saved", "terms")

    def __init__(self, bits: int, terms: int | None = None) -> None:
        self.bits = bits
        self.terms = terms

    def __enter__(self) -> None:
        _lock.acquire()
        self.saved = ctx.prec, ctx.cap
        ctx.prec = self.bits
        if self.terms is not None:
            ctx.cap = self.terms

    def __exit__(self, *_: object) -> None:
        ctx.prec, ctx.cap = self.saved
        _lock.release()
