"""Fetching TELBench, which its authors publish encrypted, with the passphrase, to keep it from crawlers."""

import hashlib
from importlib.util import find_spec
from pathlib import Path

from driftbench_eval.errors import InfrastructureError, InputError, MissingExtraError
from driftbench_eval.importers.hub import download
from driftbench_eval.writing import write_whole

REPO = "NJU-LINK/TELBench"
NAME = "TELBench.jsonl"
_ITERATIONS = 200_000
_SALTED = b"Salted__"


def fetch_telbench(folder: Path) -> Path:
    """Write the decrypted file into `folder`, once both of its checksums hold."""
    if not find_spec("cryptography"):
        raise MissingExtraError.of("Decrypting TELBench", "telbench")
    encrypted = _fetch(f"{NAME}.enc")
    _check(encrypted, f"{NAME}.enc")
    plain = _decrypt(encrypted, _fetch("TELBench.passphrase.txt").partition(b"\n")[0].rstrip(b"\r"))
    _check(plain, NAME)
    path = folder / NAME
    if path.exists() and path.read_bytes() != plain:
        raise InputError(f"{path} exists and differs from the published file. Move it, or name another folder.")
    write_whole(path, plain)
    return path


def _fetch(name: str) -> bytes:
    return download(f"datasets/{REPO}/{name}").read_bytes()


def _check(data: bytes, name: str) -> None:
    if hashlib.sha256(data).hexdigest().encode() not in _fetch(f"{name}.sha256").lower().split():
        raise InfrastructureError(
            f"{REPO}: {name} does not match its published checksum, so nothing was written. "
            f"Run `hf cache rm dataset/{REPO}` and try again."
        )


def _decrypt(data: bytes, passphrase: bytes) -> bytes:
    """Undo `openssl enc -aes-256-cbc -pbkdf2 -iter 200000`."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.padding import PKCS7

    body = data.removeprefix(_SALTED)
    secret = hashlib.pbkdf2_hmac("sha256", passphrase, body[:8], _ITERATIONS, dklen=48)
    cipher = Cipher(algorithms.AES(secret[:32]), modes.CBC(secret[32:])).decryptor()
    padding = PKCS7(algorithms.AES.block_size).unpadder()
    try:
        return padding.update(cipher.update(body[8:]) + cipher.finalize()) + padding.finalize()
    except ValueError:
        raise InfrastructureError(f"{REPO}: the published passphrase does not decrypt {NAME}.enc.") from None
