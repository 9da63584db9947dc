"""The built encoder on disk, and the one copy of it in memory."""

import shutil
import threading
from functools import lru_cache
from pathlib import Path

from filelock import FileLock

from accentkit.errors import EncoderUnavailableError
from accentkit.features.whisper.spec import EncoderSpec
from accentkit.files import replacing, write_durably
from accentkit.runtime import Session, open_session
from accentkit.settings import Settings

_GRAPH_FORMAT = 1  # rises whenever build.py would write another graph for the same spec
_opening = threading.Lock()


def encoder_name(spec: EncoderSpec) -> str:
    return f"whisper-{_GRAPH_FORMAT}-{spec.digest()[:16]}.onnx"


def fetch_encoder(spec: EncoderSpec, settings: Settings) -> Path:
    """Return the graph from the local copy or the cache, building it first if neither has it."""
    name = encoder_name(spec)
    if settings.encoder_dir and (settings.encoder_dir / name).is_file():
        return settings.encoder_dir / name
    path = settings.cache_dir / "encoders" / name
    if path.is_file():
        return path

    # Imported here because they are slow to load, and needed only once.
    from accentkit.features.whisper.build import build_encoder
    from accentkit.features.whisper.weights import download_weights

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not path.is_file():
                weights = download_weights(spec.repository, spec.revision, layers=spec.depth)
                with replacing(path) as scratch:
                    write_durably(scratch, build_encoder(weights, spec).SerializeToString())
    except Exception as error:  # the HTTP client's errors share no base with the file system's
        raise EncoderUnavailableError(
            f"The encoder is not in {settings.encoder_dir or path.parent}, and fetching "
            f"{spec.repository} failed ({error}). On a machine that reaches huggingface.co, run "
            "`accentkit fetch --to DIR`. Then copy DIR here and set ACCENTKIT_ENCODER_DIR to it."
        ) from error
    return path


def copy_encoder(spec: EncoderSpec, settings: Settings, folder: Path) -> Path:
    source = fetch_encoder(spec, settings)
    with replacing(folder / source.name) as scratch:
        shutil.copyfile(source, scratch)
    return folder / source.name


def open_encoder(spec: EncoderSpec, settings: Settings) -> Session:
    """Models with the same spec share one session."""
    path = fetch_encoder(spec, settings)
    with _opening:
        return _session(path, settings.cores, settings.provider)


@lru_cache(maxsize=4)
def _session(path: Path, threads: int, provider: str) -> Session:
    return open_session(
        path,
        threads=threads,
        provider=provider,
        damaged=EncoderUnavailableError(f"{path} is damaged. Delete it and run `accentkit fetch`."),
    )
