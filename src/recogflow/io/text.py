"""Decode a user's text file."""

import io
from collections.abc import Collection

from recogflow.errors import InputError

UNICODE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
# A few accented letters cannot distinguish code pages, so only one is a candidate.
DEFAULT_CODE_PAGE = "cp1252"
# The bytes that suffice to distinguish ASCII from UTF-16 without a byte order mark.
ASCII_SAMPLE_SIZE = 1024


def decode_text(
    data: bytes, name: str, code_page: str | None = None, labels: Collection[str] = ()
) -> str:
    """Decode Unicode or one code page, and convert the line endings to newlines.

    Parameters
    ----------
    name
        What messages call the file.
    code_page
        The config's ``encoding``, which applies if ``data`` is not Unicode.
    labels
        The config's words with letters outside ASCII. Without ``code_page``, a file that is not
        Unicode must spell them in `DEFAULT_CODE_PAGE`, or its rows would silently miss them.
    """
    # The sampling jobs import the readers, and their environment has no chardet.
    import chardet

    encoding = chardet.detect(
        data,
        include_encodings=(*UNICODE_ENCODINGS, DEFAULT_CODE_PAGE),
        max_bytes=ASCII_SAMPLE_SIZE if data.isascii() else len(data),
        compat_names=False,
    )["encoding"]
    if encoding == DEFAULT_CODE_PAGE and not code_page:
        _check_labels(data, name, labels)
    encoding = code_page if code_page and encoding not in UNICODE_ENCODINGS else encoding
    try:
        return io.TextIOWrapper(io.BytesIO(data), str(encoding)).read().replace("\ufeff", "")
    except LookupError, UnicodeError:
        raise InputError(
            f"{name}: this is not text in UTF-8, UTF-16 or {code_page or 'Windows-1252'}, or it is "
            "damaged. Save it as CSV (UTF-8) or xlsx, or give the code page beside the key that "
            "names the file, as in `encoding: cp932`."
        ) from None


def _check_labels(data: bytes, name: str, labels: Collection[str]) -> None:
    """Raise an error if ``data`` spells one of ``labels`` in another code page."""
    code_pages = ["cp932", "gbk", "cp950", "cp949", "mac_roman", "cp850"]
    code_pages += [f"cp{number}" for number in range(1250, 1259)]
    for label in labels:
        for word in dict.fromkeys([label, label.lower(), label.upper(), label.title()]):
            encoded = {page: word.encode(page, "replace") for page in code_pages}
            matches = [
                page
                for page in code_pages
                if encoded[page].decode(page) == word and encoded[page] in data
            ]
            if matches and DEFAULT_CODE_PAGE not in matches:
                raise InputError(
                    f"{name}: the label {label!r} is spelled in the code page {matches[0]}, and "
                    f"would match no row. Set `encoding: {matches[0]}`, or save the file as UTF-8."
                )
