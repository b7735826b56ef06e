"""Every file that the scripts write for their user goes through here."""

import os
import shutil
from pathlib import Path
from typing import Callable

from . import UsageError

IsOurs = Callable[[bytes], bool]


def claim(path: Path, is_ours: IsOurs, force: bool) -> None:
    """Refuses a path that holds something that twoclock did not write."""
    if force or not path.exists():
        return
    content = path.read_bytes()
    if content and not is_ours(content):
        raise UsageError(
            f"{path} exists, and is not as twoclock wrote it. Choose another --out, or replace it with --force"
        )


def write(path: Path, content: bytes, mode: int = 0o666) -> None:
    """Replaces a file whole or not at all, and keeps its permissions. `mode` is for a new one."""
    target = path.resolve()
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        draft.touch(0o600 if target.exists() else mode, exist_ok=False)
        draft.write_bytes(content)
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        if draft.exists():
            draft.unlink()
