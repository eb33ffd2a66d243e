"""Tells one build of lanemask from another, for the keys of the caches that the plug-ins' hosts keep on disk."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Final

_COMPILER_PARTS: Final = ("core", "ir", "mir", "amdgpu", "nvptx", "triton", "tinygrad")


@cache
def fingerprint() -> str:
    """A digest of the version and of the compiler's source, which changes within a version in a checkout."""
    root, digest = Path(__file__).parents[1], hashlib.sha256()
    paths = [*root.glob("*.py"), *(path for part in _COMPILER_PARTS for path in (root / part).rglob("*"))]
    for path in sorted(paths):
        if path.suffix in (".py", ".txt", ".tsv") and path.is_file():
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]
