"""Finding recordings on disk."""

from collections.abc import Iterator
from pathlib import Path

_SUFFIXES = frozenset(
    [".3gp", ".aac", ".aif", ".aifc", ".aiff", ".al", ".alaw", ".amr", ".asf", ".au", ".avi", ".caf", ".flac", ".m4a", ".m4b", ".mka", ".mkv", ".mov", ".mp3", ".mp4", ".oga", ".ogg", ".opus", ".pcm", ".raw", ".snd", ".sph", ".spx", ".ul", ".ulaw", ".w64", ".wav", ".wave", ".weba", ".webm", ".wma", ".wmv"]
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
        elif path.suffix.lower() in _SUFFIXES:
            yield path
