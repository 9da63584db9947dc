"""The base of every spec, manifest and result."""

import hashlib
from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict


class Schema(BaseModel):
    """Frozen and strict about keys. Attribute docstrings become OpenAPI descriptions."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    def digest(self) -> str:
        return hashlib.sha256(self.model_dump_json().encode()).hexdigest()


def explain(errors: Iterable[Mapping[str, Any]]) -> str:
    """Put pydantic's validation errors on one line, each after the name of its field."""
    lines = []
    for error in errors:
        field = ".".join(str(part) for part in error["loc"] if part != "body")
        message = error["msg"].removeprefix("Value error, ")
        lines.append(f"{field}: {message}" if field else message)
    return "; ".join(lines[:5])
