"""Writing a result, so that an interruption leaves the old file or the new one."""

import secrets
from pathlib import Path

import msgspec


def write_json(path: Path, value: object) -> None:
    write_whole(path, msgspec.json.format(msgspec.json.encode(value)) + b"\n")


def write_whole(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():  # A pipe or a device is to be written to, not replaced.
        path.write_bytes(data)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        draft.write_bytes(data)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
