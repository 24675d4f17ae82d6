"""Files that are written whole or not at all, and read only up to a size."""

import errno
import os
import secrets
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from ident_engine.errors import InputError

type PathLike = str | os.PathLike[str]

_STANDARD_STREAMS = {"-": 1, "/dev/stdout": 1, "/dev/fd/1": 1, "/dev/stderr": 2, "/dev/fd/2": 2}
_CHUNK_BYTES = 1 << 24


def write_atomically(path: PathLike, content: str | bytes) -> None:
    """Write `content` (text as UTF-8), so that any failure leaves an earlier file whole.

    A link is followed, and an earlier file keeps its permissions. '-' is standard output.
    """
    data = content.encode(errors="backslashreplace") if isinstance(content, str) else content
    try:
        if descriptor := _STANDARD_STREAMS.get(os.fspath(path)):
            # Opening it by name would truncate a file that the shell appends to.
            sys.stdout.flush()
            with os.fdopen(descriptor, "wb", closefd=False) as stream:
                stream.write(data)
        elif _is_device(Path(path)):
            Path(path).write_bytes(data)
        else:
            _replace(_destination(path), data)
    except BrokenPipeError:
        raise
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None


def check_output(path: PathLike, *, inputs: Iterable[PathLike] = ()) -> None:
    """Refuse, before any work, an output `path` that is unwritable or is one of the `inputs`."""
    try:
        if os.fspath(path) in _STANDARD_STREAMS or _is_device(Path(path)):
            return
        destination = _destination(path)
        probe = _sibling(destination)
        probe.touch(exist_ok=False)
        probe.unlink()
    except (OSError, ValueError) as error:
        raise _unwritable(path, error) from None
    for source in inputs:
        if _is_same_file(destination, source):
            raise InputError(
                f"Writing {path} would overwrite {source}, which this command also uses. "
                "Choose another name for the output."
            )


def read_limited(path: PathLike, limit_bytes: int, error_type: type[InputError]) -> bytes:
    """The bytes of a file; an `error_type` if it is unreadable or larger than `limit_bytes`."""
    try:
        with Path(path).open("rb") as stream:
            return read_stream(stream, str(path), limit_bytes, error_type)
    except InputError:
        raise
    except (OSError, ValueError) as error:
        raise error_type(f"Cannot read {path}: {_reason(error)}. Check the path.") from None


def read_stream(
    stream: BinaryIO, name: str, limit_bytes: int, error_type: type[InputError]
) -> bytes:
    """The rest of `stream`; an `error_type` as soon as it is known to pass `limit_bytes`."""
    size = 0
    with suppress(OSError):  # a stream in memory has no descriptor
        size = os.fstat(stream.fileno()).st_size
    chunks: list[bytes] = []
    total = 0
    while max(size, total) <= limit_bytes:
        chunk = stream.read(min(max(size, _CHUNK_BYTES), limit_bytes + 1 - total))
        if not chunk:
            return b"".join(chunks)
        chunks.append(chunk)
        total += len(chunk)
    raise error_type(
        f"{name} is larger than the limit of {limit_bytes:,} bytes. Is it the right file?"
    )


def _is_device(path: Path) -> bool:
    return path.is_char_device() or path.is_fifo()


def _destination(path: PathLike) -> Path:
    """The file that writing to `path` replaces. A rename would ignore its being read-only."""
    destination = Path(os.path.realpath(path))
    if destination.is_dir() or os.fspath(path).endswith(("/", os.sep)):
        raise OSError(errno.EISDIR, "It names a folder")
    with suppress(FileNotFoundError):
        os.close(os.open(destination, os.O_WRONLY))
    return destination


def _sibling(destination: Path) -> Path:
    return destination.with_name(f".{destination.name[:40]}.{secrets.token_hex(6)}.tmp")


def _replace(destination: Path, data: bytes) -> None:
    temporary = _sibling(destination)
    try:
        with temporary.open("xb") as stream:
            if destination.exists():
                shutil.copymode(destination, temporary)
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        temporary.replace(destination)
    finally:
        temporary.unlink(missing_ok=True)


def _is_same_file(destination: Path, source: PathLike) -> bool:
    try:
        status = os.fstat(0) if os.fspath(source) == "-" else Path(source).stat()
        return os.path.samestat(status, destination.stat())
    except OSError:
        return Path(os.path.realpath(source)) == destination


def _reason(error: Exception) -> str:
    return str(getattr(error, "strerror", None) or error)


def _unwritable(path: PathLike, error: Exception) -> InputError:
    reason = "Its folder does not exist" if isinstance(error, FileNotFoundError) else _reason(error)
    return InputError(f"Cannot write {path}: {reason}. Nothing was changed; choose another path.")
