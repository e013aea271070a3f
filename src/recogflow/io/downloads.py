"""Download a public data set, and verify each file against its pinned sha256."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pooch

from recogflow.errors import InputError
from recogflow.progress import track_progress


def download_dataset(
    name: str, manifest: Mapping[str, Any], directory: Path, mirror: str = "", retries: int = 2
) -> None:
    """Download a data set into ``directory``.

    Parameters
    ----------
    manifest
        The data set's base URL (``address``), and its ``files`` with their checksums.
    mirror
        A directory or URL to use instead of ``address``, which has the data set under ``name``.
    """
    origin = f"{mirror.rstrip('/')}/{name}/" if mirror else manifest["address"]
    is_remote = origin.startswith(("http://", "https://"))
    store = pooch.Pooch(directory, origin, manifest["files"], retry_if_failed=retries * is_remote)
    downloader = pooch.HTTPDownloader(timeout=60) if is_remote else _copy_file
    pooch.get_logger().setLevel("WARNING")
    for file in track_progress(manifest["files"], f"Downloading {name}"):
        try:
            store.fetch(file, downloader=downloader)
        except ValueError:
            raise InputError(
                f"{origin}{file}: its sha256 checksum is not the pinned one, so it was not used. "
                "Set `data_mirror` to a directory with an unchanged copy."
            ) from None
        except OSError as error:
            raise InputError(
                f"{origin}{file} could not be fetched ({error}). Try again, "
                f"or set `data_mirror` to a directory that contains {name}/{file}."
            ) from None


def _copy_file(source: str, target: str, store: pooch.Pooch) -> None:
    shutil.copyfile(Path(source).expanduser(), target)
