"""A file on disk or an upload, unpacked and decoded a block at a time, and the limit on its size."""

import codecs
import csv
import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any
from xml.etree.ElementTree import ParseError

import charset_normalizer
import psutil
import pyarrow as pa

MOST_CELLS = 500_000_000
_BYTES_PER_CELL = 24  # a float64 table, a copy, and room to work
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 1 << 20
_LONGEST_LINE = 64 << 20
_DAMAGE = (EOFError, OSError, ParseError, csv.Error, pa.ArrowException, zipfile.BadZipFile, zlib.error)


def cell_limit() -> int:
    """How many cells a table may have: 500 million, or what fits in the memory available."""
    free = psutil.virtual_memory().available
    # A container sees its host's memory. Binder and JupyterHub state the real limit in MEM_LIMIT.
    cgroup = Path("/sys/fs/cgroup/memory.max")
    for limit in (os.environ.get("MEM_LIMIT", ""), cgroup.read_text().strip() if cgroup.exists() else ""):
        if limit.isdigit():
            free = min(free, int(limit) - psutil.Process().memory_info().rss)
    return max(1_000_000, min(MOST_CELLS, free // _BYTES_PER_CELL))


@dataclass
class Source:
    name: str
    content: Path | bytes
    beside: list["Source"] = field(default_factory=list)  # uploaded together with it
    encoding: str | None = None
    decimal: str | None = None
    limit: int = field(default_factory=lambda: cell_limit())
    share_read: float = 1.0
    unended: str = ""  # the last line, if no line end follows it

    @classmethod
    def of(cls, given: Any, encoding: str | None = None) -> "Source":
        """Take a path, an entry of a FileUpload, a binary file object, or a list of these."""
        try:
            codecs.lookup(encoding or "utf-8")
        except LookupError:
            raise ValueError(f"encoding={encoding!r} is unknown. Use a name such as 'cp1251' or 'gbk'.") from None
        if isinstance(given, list | tuple) and given:
            sources = [cls.of(item, encoding) for item in given]
            if len(sources) > 1 and not sources[0].name.lower().endswith((".bed", ".bim", ".fam")):
                raise ValueError("Give one file, or PLINK's .bed, .bim and .fam. A sample sheet goes in samples=.")
            sources[0].beside = sources[1:]
            return sources[0]
        if isinstance(given, str | os.PathLike):
            path = Path(given).expanduser()
            if not path.is_file():
                raise ValueError(f"There is no file {str(given)!r}. Check its name and folder.")
            return cls(path.name, path, encoding=encoding)
        if isinstance(given, Mapping) and "content" in given:
            return cls(str(given.get("name", "the upload")), bytes(given["content"]), encoding=encoding)
        if hasattr(given, "read") and not isinstance(given, io.TextIOBase):
            if given.seekable():
                given.seek(0)
            return cls(Path(str(getattr(given, "name", "the upload"))).name, given.read(), encoding=encoding)
        raise ValueError("Give a path, an uploaded file, or a file opened in binary mode.")

    def sibling(self, suffix: str) -> "Source":
        """The file of the same name with another suffix."""
        name = Path(self.name).with_suffix(suffix).name
        for source in (self, *self.beside):
            if source.name.lower() == name.lower():
                return source
        if isinstance(self.content, Path) and self.content.with_name(name).is_file():
            return Source.of(self.content.with_name(name))
        raise ValueError(f"it needs {name} too. Keep the files in one folder, or upload them together.")

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Name the file in every error, and say in plain words what a library's error means."""
        try:
            yield
        except UnicodeError as error:
            raise ValueError(f"Cannot read {self.name}: its text fits no one encoding. Save it as UTF-8.") from error
        except PermissionError as error:
            raise ValueError(f"Cannot read {self.name}: access is denied. Is it open in another program?") from error
        except _DAMAGE as error:
            cause = f"it is truncated or damaged ({error}). Download or save it again."
            raise ValueError(f"Cannot read {self.name}: {cause}") from error
        except ValueError as error:
            raise ValueError(f"Cannot read {self.name}: {error}") from error

    def open(self) -> IO[bytes]:
        return self.content.open("rb") if isinstance(self.content, Path) else io.BytesIO(self.content)

    def start(self) -> bytes:
        with self.open() as file:
            return file.read(8)

    def check(self, cells: float) -> None:
        if cells > self.limit:
            raise ValueError(
                f"it holds more than {self.limit:,} cells, the limit with the memory available. "
                "Filter its features first, or use a machine with more memory."
            )

    def check_so_far(self, cells: float) -> None:
        """Refuse early a table that will clearly pass the limit by the end of the file."""
        self.check(max(cells, cells / self.share_read / 2) if cells > self.limit / 50 else cells)

    def lines(self) -> Iterator[str]:
        with self.open() as raw:
            size = raw.seek(0, os.SEEK_END)
            raw.seek(0)
            stream = gzip.GzipFile(fileobj=raw) if self.start().startswith(b"\x1f\x8b") else raw
            newlines, decoder, rest, weight = io.IncrementalNewlineDecoder(None, translate=True), None, "", 0.0
            while block := stream.read(_BLOCK):
                if decoder is None and (self.encoding or not block.isascii()):
                    block += b"" if b"\0" in block else stream.readline(_BLOCK)  # end on a whole character
                    decoder = codecs.getincrementaldecoder(self.encoding or _encoding(block))()
                text = decoder.decode(block) if decoder else block.decode()
                if "\0" in text:
                    raise ValueError("it is neither text nor a format that can be read. Save it as CSV or .xlsx.")
                *lines, rest = (rest + newlines.decode(text).removeprefix("\ufeff")).split("\n")
                if len(rest) > _LONGEST_LINE:
                    raise ValueError("it has a line of over 64 MB, which is beyond the limit. Is it a table?")
                self.share_read = raw.tell() / size
                self.check_so_far(weight := weight + len(lines) + len(block) / 64)
                yield from lines
            if rest:
                self.unended = rest
                yield rest


def _encoding(block: bytes) -> str:
    # Of those that fit, the strictest: almost any bytes are valid in the Windows encoding.
    matches = charset_normalizer.from_bytes(block, cp_isolation=_ENCODINGS, threshold=100)
    if not matches:
        raise ValueError("it is no known format, or text in a rare encoding. Save it as UTF-8 CSV, or pass encoding=.")
    return min((match.encoding for match in matches), key=_ENCODINGS.index)
