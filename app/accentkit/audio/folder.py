"""Finding recordings on disk."""

import re
from collections.abc import Iterator
from pathlib import Path

_AUDIO = re.compile(
    r"\.(3gp|aac|aif[cf]?|amr|asf|au|avi|caf|flac|m4[ab]|mk[av]|mov|mp[34]|og[ag]|opus|snd|sp[hx]"
    r"|w64|wave?|web[am]|wm[av]|[au]l(aw)?|pcm|raw)",
    re.IGNORECASE,
)


def audio_files(folder: Path, _above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Recordings at any depth, in a fixed order, without hidden files. Links are followed."""
    if not folder.is_dir() or (real := folder.resolve()) in _above:
        return
    for name in sorted(path.name for path in folder.iterdir()):
        path = folder / name
        if name.startswith("."):
            continue
        if path.is_dir():
            yield from audio_files(path, _above | {real})
        elif _AUDIO.fullmatch(path.suffix):
            yield path
