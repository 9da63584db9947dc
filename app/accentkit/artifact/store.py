"""Version folders: `<root>/<name>/<version>/`."""

import hashlib
import json
import re
import shutil
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from accentkit.artifact.card import model_card
from accentkit.artifact.manifest import FORMAT_VERSION, NAME_PATTERN, Manifest
from accentkit.errors import DamagedModelError, UnknownModelError
from accentkit.files import write_durably
from accentkit.schema import explain

_CLASSIFIER, _MANIFEST, _CARD = "classifier.onnx", "manifest.json", "README.md"

SHIPPED = Path(str(files("accentkit_models")))


@dataclass(frozen=True)
class Artifact:
    manifest: Manifest
    classifier: bytes


def list_versions(roots: Sequence[Path]) -> dict[str, dict[int, Path]]:
    """Folders by name and version, both in order. A later root wins over an earlier one."""
    found: dict[str, dict[int, Path]] = {}
    for root in roots:
        for folder in root.glob("*/[1-9]*/"):
            if re.fullmatch(f"{NAME_PATTERN}/[0-9]+", f"{folder.parent.name}/{folder.name}"):
                found.setdefault(folder.parent.name, {})[int(folder.name)] = folder
    return {name: dict(sorted(found[name].items())) for name in sorted(found)}


def find_version(reference: str, roots: Sequence[Path]) -> Path:
    """Look up `name` or `name@version`. The reference never becomes part of a path."""
    models = list_versions(roots)
    name, pinned, version = reference.strip().partition("@")
    if name not in models:
        raise UnknownModelError(
            f"There is no model named {name[:100]!r}. Use one of: {', '.join(models)}."
        )
    versions = {str(number): folder for number, folder in models[name].items()}
    if pinned and version not in versions:
        raise UnknownModelError(
            f"{name} has no version {version[:20]!r}. Use one of: {', '.join(versions)}."
        )
    return versions[version] if pinned else models[name][max(models[name])]


def read_version(folder: Path) -> Artifact:
    """Read a version, and check its classifier against its checksum."""
    try:
        document = json.loads((folder / _MANIFEST).read_bytes())
        if document["format_version"] > FORMAT_VERSION:
            raise DamagedModelError(
                f"{folder.parent.name}@{folder.name} is in format {document['format_version']}, "
                f"which is newer than this release's {FORMAT_VERSION}. Upgrade accentkit."
            )
        # The folder names the model, so that a copy under another name or number works.
        document |= {"name": folder.parent.name, "version": int(folder.name)}
        manifest = Manifest.model_validate(document)
        classifier = (folder / _CLASSIFIER).read_bytes()
    except ValidationError as error:
        raise damaged(folder, f"in its manifest, {explain(error.errors())}") from None
    except OSError as error:
        raise damaged(folder, f"{Path(error.filename).name}: {error.strerror}") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise damaged(folder, f"{_MANIFEST} is not a manifest") from None
    if manifest.files != _checksums(classifier):
        raise damaged(folder, f"{_CLASSIFIER} does not match its checksum")
    return Artifact(manifest, classifier)


def _checksums(classifier: bytes) -> dict[str, str]:
    return {_CLASSIFIER: hashlib.sha256(classifier).hexdigest()}


def damaged(folder: Path, cause: str) -> DamagedModelError:
    return DamagedModelError(
        f"{folder.parent.name}@{folder.name} is damaged ({cause}). "
        "Restore its folder, or ask for another version."
    )


def write_version(artifact: Artifact, root: Path) -> Path:
    """Store an artifact as its name's next version, which appears whole or not at all."""
    home = root / artifact.manifest.name
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(root / ".lock"):
        for abandoned in home.glob(".draft-*"):
            shutil.rmtree(abandoned)
        version = 1 + max(list_versions([SHIPPED, root]).get(home.name, [0]))
        checksums = _checksums(artifact.classifier)
        manifest = artifact.manifest.model_copy(update={"version": version, "files": checksums})
        draft = home / f".draft-{uuid.uuid4().hex}"
        draft.mkdir()
        write_durably(draft / _CLASSIFIER, artifact.classifier)
        write_durably(draft / _MANIFEST, manifest.model_dump_json(indent=1).encode() + b"\n")
        write_durably(draft / _CARD, model_card(manifest).encode())
        return draft.rename(home / str(version))
