"""Settings that only the service needs."""

from typing import Annotated, Any

from pydantic import Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import NoDecode

from accentkit.settings import Settings

MEGABYTE = 1 << 20


class ServiceSettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(8000, ge=0, le=65535)
    api_keys: Annotated[tuple[SecretStr, ...], NoDecode] = ()

    max_upload_mb: PositiveFloat = 200
    max_noise_file_mb: PositiveFloat = 50
    max_queue: PositiveInt = 64
    max_queue_mb: PositiveFloat = 1000
    upload_timeout_s: PositiveFloat = 20
    min_upload_bytes_per_s: PositiveInt = 4096
    shutdown_grace_s: PositiveInt = 120

    @field_validator("api_keys", mode="before")
    @classmethod
    def _split(cls, value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if not (keys := value.replace(",", " ").split()):
            raise ValueError("it is set but holds no key; unset it to serve without keys")
        return keys
