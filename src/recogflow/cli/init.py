"""Inspect a lab's files and write an initial config."""

import argparse
import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

import pandas as pd

from recogflow.cli import file_inventory as inventory
from recogflow.cli.column_inference import normalize_cells
from recogflow.cli.config_lines import FILL_IN, format_comment, format_counts
from recogflow.cli.file_inventory import FileGroup
from recogflow.cli.label_inference import infer_task
from recogflow.cli.log_inference import infer_log_studies
from recogflow.cli.study_inference import PathFormatter, format_ranking_study, format_table_study
from recogflow.errors import InputError, format_values, format_yaml
from recogflow.io.patterns import find_files, list_variables
from recogflow.io.sheet import normalize_header

# Directories that hold other forms of the raw data, or a run's outputs.
SKIPPED_DIRECTORIES = {"__MACOSX", "derivatives", "sourcedata", "node_modules"}

# Each study's lines, by a suffix that tells it from the others.
type Studies = dict[str, list[str]]


def generate_config(data: str, directory: Path) -> str:
    """Return the YAML of a config in ``directory`` for the file, directory or pattern ``data``."""
    data = os.path.abspath(os.path.expanduser(data))

    def format_path(path: str) -> str:
        is_inside = Path(path).is_relative_to(directory.absolute())
        return format_yaml(os.path.relpath(path, directory) if is_inside else path)

    paths = _list_files(data)
    mst, log_paths = infer_log_studies(data, paths, format_path)
    paths = [path for path in paths if path not in log_paths]
    tables = [path for path in paths if path.lower().endswith(inventory.TABLE_SUFFIXES)]
    groups = inventory.classify_files(tables) if tables else []
    participants = [group for group in groups if group.kind == inventory.PARTICIPANTS]
    ranking = {
        Path(path).stem: list(format_ranking_study(path, format_path))
        for group in groups
        for path in group.paths * (group.kind == inventory.RANKING)
    }
    if mst:
        for group in (group for group in groups if group.kind == inventory.TEST):
            group.kind = "tables beside the logs"
    elif not ranking and all(group.kind != inventory.TEST for group in groups):
        _select_largest_group(groups)
    mst = mst or _infer_table_studies(data, groups, participants, format_path)
    notes = list(_describe_unread_files(groups, sorted(set(paths) - set(tables))))
    if not mst and not ranking:
        raise InputError(
            f"{data} has no MST logs, BIDS events, or CSV, TSV or xlsx tables of trials. Give "
            '--data a file, a directory, or a pattern in quotes such as "data/*/*.csv". Only '
            "JATOS archives are read in place; unpack any other.",
            *notes,
        )
    for keys in mst.values():
        keys += _format_participants(participants, format_path, is_bids="format: bids" in keys)
        keys.append('# exclude_ids: ["999"]  # pilots and tests')
    lines = ["# docs/mst-data.md and docs/ranking.md explain every key.", *notes, "seed: 1"]
    for section, studies in {"mst": mst, "ranking": ranking}.items():
        lines += [f"{section}:"] * bool(studies)
        names: set[str] = set()
        for suffix, keys in studies.items():
            name = suffix if len(studies) > 1 else directory.resolve().name
            name = re.sub(r"[^A-Za-z0-9_-]+", "_", name).strip("_-") or "study"
            while name.lower() in names:
                name += "_2"
            names.add(name.lower())
            lines += [f'  - name: "{name}"', *(f"    {key}" for key in keys)]
    return "".join(f"{line}\n" for line in lines)


def _list_files(data: str) -> list[str]:
    if not os.path.isdir(data):
        return find_files(data)
    paths: list[str] = []
    for root, directories, names in os.walk(data):
        # The results of an earlier run lie beside its Snakemake directory.
        skipped = SKIPPED_DIRECTORIES | (
            {"results", "logs"} if ".snakemake" in directories else set()
        )
        directories[:] = (n for n in directories if n not in skipped and not n.startswith("."))
        paths += (os.path.join(root, name) for name in names if not name.startswith((".", "~$")))
    return sorted(paths)


def _select_largest_group(groups: Sequence[FileGroup]) -> None:
    """Take the files with the most rows for the tests, when no header was recognised."""
    candidates = [g for g in groups if g.kind == inventory.OTHER and not g.cells.empty]
    if candidates:
        header = list(max(candidates, key=lambda g: len(g.cells) * len(g.paths)).cells)
        for group in (group for group in candidates if list(group.cells) == header):
            group.kind = inventory.TEST


def _infer_table_studies(
    data: str, groups: list[FileGroup], participants: list[FileGroup], format_path: PathFormatter
) -> Studies:
    """Return one study, or one for each BIDS task or each task that the responses name."""
    members = defaultdict(list)
    for group in (group for group in groups if group.kind == inventory.TEST):
        responses = [normalize_cells(group.cells[n]) for n in group.columns["response"][:1]]
        id_counts = group.cells[group.columns["participant"]].nunique().tolist()
        # One participant may never say "similar".
        is_sample = max([len(group.paths), *id_counts]) >= inventory.GROUP_SAMPLE_SIZE
        is_worded = is_sample and responses and {"old", "new"} <= set(responses[0])
        task = infer_task(responses[0]).name if is_worded else ""
        for path in group.paths:
            bids = re.fullmatch(r"sub-.*_task-([^_]+).*_(events|beh)\.tsv", Path(path).name)
            members[("bids", bids[1]) if bids else ("table", task)].append(path)
    if ("table", "") in members and len(keys := [key for key in members if key[0] == "table"]) > 1:
        undecided = members.pop(("table", ""))
        members[max((key for key in keys if key[1]), key=lambda key: len(members[key]))] += (
            undecided
        )
    listed_ids = {
        id for g in participants for name in g.columns["participant"] for id in g.cells[name]
    }
    unread = [p for g in groups if g.kind == inventory.STUDY_PHASE for p in g.paths]
    studies = {}
    for (format, name), paths in members.items():
        others = [*unread, *(p for key in members if key != (format, name) for p in members[key])]
        pattern = data if list_variables(data) else None
        if format == "bids":
            root = os.path.commonpath([re.sub(r"/sub-[^/]*(/.*)?$", "", path) for path in paths])
            is_nested = all(path.startswith(f"{root}/sub-") for path in paths)
            is_nested &= all(os.path.dirname(path) != root for path in paths)
            pattern = f"{root}/{'sub-*/' * is_nested}**/sub-*_task-{name}_*.tsv"
            suffixes = {path.rpartition("_")[2] for path in paths}
            if len(suffixes) == 1:
                pattern = pattern.removesuffix(".tsv") + suffixes.pop()
        lines = format_table_study(sorted(paths), format, pattern, listed_ids, others, format_path)
        studies[name or format] = list(lines)
    return studies


def _format_participants(
    groups: Sequence[FileGroup], format_path: PathFormatter, *, is_bids: bool
) -> list[str]:
    paths = [path for group in groups for path in group.paths]
    if is_bids and any(Path(path).name == "participants.tsv" for path in paths):
        return []
    if not paths:
        return ["# participants: participants.csv  # participant, include, group, age, covariates"]
    headers = set(map(normalize_header, groups[0].cells))
    if len(paths) == 1 and headers & {"participant", "participantid", "subject", "id"}:
        return [f"participants: {format_path(paths[0])}"]
    hint = "one table, whose ids are in a column named participant"
    return [f"# participants: {format_path(path)}  # {hint}" for path in paths[:5]]


def _describe_unread_files(groups: Sequence[FileGroup], other_paths: list[str]) -> Iterator[str]:
    """Yield a comment for each kind of file that no study reads."""
    names: dict[str, list[str]] = defaultdict(list)
    for group in groups:
        if group.kind not in (inventory.TEST, inventory.RANKING, inventory.PARTICIPANTS):
            names[group.kind] += map(os.path.basename, group.paths)
    for kind in names:
        limit = 10 if kind == inventory.EMPTY else 3
        yield f"# Not test files ({kind}): {format_values(names[kind], limit)}"
    errors = [error for group in groups for error in group.errors]
    yield from (f"# Unreadable: {format_comment(error)}" for error in errors[:5])
    if other_paths:
        suffixes = pd.Series([Path(path).suffix.lower() for path in other_paths])
        yield f"# Not tables: {format_counts(suffixes)}"


def main(arguments: list[str] | None = None) -> None:
    """Run the `init` command."""
    parser = argparse.ArgumentParser(prog="run init", description=__doc__)
    parser.add_argument("directory", type=Path, help="where the config and the results will go")
    parser.add_argument(
        "--data", required=True, help="a file, a directory, an archive, or a quoted pattern"
    )
    options = parser.parse_args(arguments)
    path = options.directory / "config.yaml"
    if path.exists():
        sys.exit(f"{path} exists and was left as it is. Remove it, or name a new directory.")
    try:
        config = generate_config(options.data, options.directory)
        options.directory.mkdir(parents=True, exist_ok=True)
        path.write_text(config, "utf-8")
    except (InputError, OSError) as error:
        sys.exit(str(error))
    step = "Complete the lines marked FILL IN" if FILL_IN in config else "Check it"
    launcher = os.environ.get("RECOGFLOW_COMMAND", "./run")
    target = "behaviour" if "\nmst:\n" in config else "ranking"
    command = [launcher, target, "--directory", str(path.parent), "--configfile", str(path)]
    print(f"{config}\nWrote {path}. {step}, then score the data with:\n  {shlex.join(command)}")


if __name__ == "__main__":
    main()
