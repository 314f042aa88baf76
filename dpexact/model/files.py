"""Writing files so that a failure leaves nothing half written."""

import os
from pathlib import Path
from uuid import uuid4


def write_whole(path: Path | str, content: str | bytes) -> None:
    """Replace the file at `path` with `content` in one step, or leave it as it was."""
    target = Path(path).resolve()
    draft = target.parent / f".{uuid4().hex}.part"
    try:
        draft.write_bytes(content.encode() if isinstance(content, str) else content)
        os.replace(draft, target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        if draft.exists():
            draft.unlink()
