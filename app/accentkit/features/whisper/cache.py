"""The built encoder on disk."""

import shutil
from pathlib import Path

from filelock import FileLock

from accentkit.errors import EncoderUnavailableError
from accentkit.features.whisper.spec import EncoderSpec
from accentkit.files import replacing, write_durably
from accentkit.settings import Settings

_GRAPH_FORMAT = 1  # rises whenever build.py would write another graph for the same spec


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
