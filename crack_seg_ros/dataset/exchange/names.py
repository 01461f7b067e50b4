"""Finding a label's sample, under the names that label tools give to images."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from crack_seg_ros.dataset.layouts import NAME_AFFIX
from crack_seg_ros.dataset.manifest import ManifestEntry
from crack_seg_ros.support.errors import CrackSegError

ADDITIONS = (
    re.compile(r"(_[a-z]{3,4})?\.rf\.[0-9a-z]+$", re.IGNORECASE),  # Roboflow.
    re.compile(r"\.(jpe?g|png|bmp|tiff?|webp)$", re.IGNORECASE),  # `photo.jpg.png`.
    NAME_AFFIX,
    re.compile(r"^(?!20\d\d[01]\d[0-3]\d)[0-9a-f]{8}(-|__)"),  # Label Studio's upload; not a date.
)


class SampleNames:
    """A label may bear a sample's name, or that of the photograph that it was recorded from."""

    def __init__(self, entries: list[ManifestEntry]) -> None:
        self._exact: dict[str, list[ManifestEntry]] = defaultdict(list)
        self._loose: dict[str, list[ManifestEntry]] = defaultdict(list)
        for entry in entries:
            if entry.source and not re.search(r"#\d+$", entry.source):
                self._exact[Path(entry.source).stem].append(entry)
        self._exact |= {entry.stem: [entry] for entry in entries}
        for name, named in self._exact.items():
            self._loose[_loosely(name)] += named

    def find(self, name: str) -> list[ManifestEntry]:
        """Return the samples of one picture, which may have been recorded several times."""
        for stem in _stems(name):
            if matches := self._exact.get(stem) or self._loose.get(_loosely(stem)):
                if len({entry.source for entry in matches}) > 1:
                    raise CrackSegError(
                        f"{name} fits samples from several files; name it by sample"
                    )
                return matches
        return []


def _stems(name: str) -> Iterator[str]:
    stem = PureWindowsPath(name).stem  # It splits at either kind of slash.
    yield stem
    for addition in ADDITIONS:
        yield (stem := addition.sub("", stem))


def _loosely(stem: str) -> str:
    """Uploads change spaces and punctuation, and macOS the spelling of accents."""
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFC", unquote(stem))).strip("_").casefold()
