"""The keys that say how to read, clean and score an MST study."""

from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    create_model,
    model_serializer,
    model_validator,
)

from recogflow.config.base import (
    ConfigModel,
    Label,
    MappingKey,
    StudyConfig,
    Text,
    UniqueList,
    define_key,
    replace_message,
)
from recogflow.config.choices import FLAGS, FORMAT_GLOBS, LOG_FORMATS, MST_CHECKS
from recogflow.config.id_template import validate_template
from recogflow.config.statistics import GroupConfig
from recogflow.config.tables import (
    Factors,
    LevelRules,
    MissingValues,
    SummaryRowAction,
    get_level_rules,
)
from recogflow.tasks import DEFAULT_TASK, TASKS, TaskSpec

_SYNONYMS = {"repeat": ["repeated", "target"]}


def _require_list(labels: Any) -> Any:
    if not isinstance(labels, list):
        raise ValueError('fill in a list of labels, as in [v] or ["1", "2"].')
    return labels


type Labels = Annotated[list[Label], BeforeValidator(_require_list)]
type Rule = Annotated[
    dict[MappingKey, Label | Annotated[list[Label], Field(min_length=1)]], Field(min_length=1)
]
type LabelOrRule = Annotated[
    Label | Rule,
    replace_message(
        'put the label in quotes, as in "no" or "1.5", or give a rule such as {key: v, order: "1"}.'
    ),
]
type LabelsOrRules = Annotated[list[LabelOrRule], BeforeValidator(_require_list)]
type ParticipantId = Annotated[
    str, replace_message("put the id in quotes, since YAML reads 010 as the number 8.")
]
type ColumnName = Annotated[Text, replace_message("fill in the name of a column, in quotes.")]
type Share = Annotated[float, Field(ge=0, le=1)]
type Deadline = Annotated[
    Annotated[float, Field(gt=0, le=60)] | Literal["none"],
    replace_message("give the deadline in seconds (at most 60), or `none` if self-paced."),
]
type MinRt = Annotated[
    float, Field(gt=0, le=5), replace_message("give a time in seconds, above 0 and at most 5.")
]
type MaxRt = Annotated[
    float, Field(gt=0, le=600), replace_message("give a time in seconds, above 0 and at most 600.")
]
type IdTemplate = Annotated[
    Text,
    replace_message('give a template in quotes, as in "{condition}_{participant}".'),
    AfterValidator(validate_template),
]
type PathPattern = Annotated[
    Text, replace_message("give the path of a file or directory, or a pattern in quotes.")
]


class LabelSection(ConfigModel):
    """Each category's labels, globs and rules. A default yields to a category that is written."""

    @model_serializer(mode="wrap")
    def _omit_absent_keys(self, serialize: Callable[[Self], dict[str, Any]]) -> Any:
        return {k: v for k, v in serialize(self).items() if k in self.model_fields_set}


def _create_label_section(kind: str, names: list[str], **extra_keys: Any) -> type[ConfigModel]:
    """Create a section with a list of labels for each of ``names``, then ``extra_keys``."""
    keys = {n: define_key(f"Labels of `{n}`.", [n, *_SYNONYMS.get(n, [])]) for n in names}
    fields: dict[str, Any] = {
        name: (LabelsOrRules, key) for name, key in (keys | extra_keys).items()
    }
    return create_model(f"{kind}Labels", __base__=LabelSection, **fields)


StimulusLabels: Any = _create_label_section(
    "Stimulus",
    [stimulus for task in TASKS.values() for stimulus in task.stimuli],
    first=define_key("First showings. They are the foils if a task has no others.", ["first"]),
    ignore=define_key("Practice, study trials and fillers. It wins over every type.", []),
)
ResponseLabels: Any = _create_label_section(
    "Response",
    [response for task in TASKS.values() for response in task.responses],
    missed=define_key("Labels for no response, besides an empty cell, NA and None.", []),
    ignore=define_key("Keys that are no answer.", []),
)

LABEL_CATEGORIES = tuple(StimulusLabels.model_fields | ResponseLabels.model_fields)


class TrialColumns(ConfigModel):
    """A role that is absent is found by its own name. A null says that no column has the role."""

    participant: ColumnName | None = define_key("The id. With null, it is the path's.", None)
    stimulus: ColumnName = define_key("The stimulus type, or its image's path.", None)
    response: ColumnName = define_key("The answer or key.", None)
    rt: ColumnName | None = define_key("The response time. With null, the data have none.", None)
    session: str | None = define_key("A visit or condition, scored and fitted separately.", None)
    run: str | None = define_key("A run or block. Runs are joined in order.", None)
    trial: str | None = define_key("The trial's number within its run.", None)
    lure_bin: str | None = define_key("A lure's similarity bin.", None)
    item: str | None = define_key("The item, such as its image's path, for items.tsv.", None)

    def is_null(self, role: str) -> bool:
        """Return whether ``role`` is an explicit null."""
        return getattr(self, role) is None and role in self.model_fields_set

    @property
    def ignores_participant(self) -> bool:
        """Whether ``participant`` is an explicit null, which takes the id from the path."""
        return self.is_null("participant")


class FlagConfig(ConfigModel):
    exclude: list[Literal[FLAGS]] = define_key("The flags that exclude a session.", [])  # type: ignore[valid-type]
    chance_p: Share = define_key("Flag a larger p that responses depend on the stimulus.", 0.01)
    swap_gain: Share = define_key("Flag if another key order would add more accuracy.", 0.05)
    fast_rt: MinRt = define_key("A faster response is a fast guess, in seconds.", 0.3)
    fast_share: Share = define_key("Flag if a larger share of responses are fast guesses.", 0.1)
    missed_share: Share = define_key("Flag if a larger share of trials is missed.", 0.2)
    trial_count_share: Share = define_key("Flag a count this share away from the median.", 0.05)


class IngestConfig(StudyConfig):
    """Every key that an MST study's trials, participants and scores depend on."""

    task: Literal[*TASKS] = define_key("The recognition task.", DEFAULT_TASK.name)  # type: ignore[valid-type]
    trials: PathPattern | None = define_key(
        "A file, a directory, or a pattern with *, ** and variables. Each {name} is a column.", None
    )
    participant_id: IdTemplate | None = define_key(
        "Builds ids from path variables and columns, as in {condition}_{participant}.", None
    )
    format: Literal[*FORMAT_GLOBS] = define_key("The program that wrote the files.", "table")  # type: ignore[valid-type]
    max_unpacked_mb: float = define_key("The limit on an archive's unpacked data.", 1000, gt=0)
    columns: TrialColumns = define_key("The column of each role, if it has another name.", {})
    where: dict[MappingKey, Labels] = define_key(
        "Columns, each with the labels or globs that mark the rows that are trials.", {}
    )
    stimuli: StimulusLabels = define_key(
        "Each type's labels, globs, or rules over any columns.", {}
    )
    responses: ResponseLabels = define_key("The same for each response.", {})
    precedence: UniqueList[Literal[*LABEL_CATEGORIES]] = define_key(  # type: ignore[valid-type]
        "Types or responses, in the order in which they win where several match one trial.", []
    )
    multiple_responses: Literal["stop", "first", "last"] = define_key(
        "Which key counts where a cell lists different ones, as in ['v', 'b'].", "stop"
    )
    first_showings: ColumnName | None = define_key(
        "A column of items. A repeat or lure whose item is new to the session is `first`.", None
    )
    lure_bins: dict[MappingKey, PathPattern | None] = define_key(
        "Globs over the lures' images, each with its set's bin file, or null for no bins.", {}
    )
    rt_unit: Literal["s", "ms", "mixed"] = define_key(
        "The unit of a table's RTs. With `mixed`, numbers above 50 are ms and the rest s.", "s"
    )
    missing_rts: list[float] = define_key("Codes for an RT that was not recorded.", [])
    negative_rts: Literal["stop", "absolute", "missing", "exclude"] = define_key(
        "What to do with a negative RT on a trial that would be scored.", "stop"
    )
    deadline: Deadline | None = define_key("Seconds allowed, or `none` if self-paced.", None)
    min_rt: MinRt = define_key("Faster responses are excluded, in seconds.", 0.2)
    max_rt: MaxRt | None = define_key(
        "Slower responses are excluded. Without it, those over 10 s count in choice scores only.",
        None,
    )
    min_trials: int = define_key("A session with fewer kept trials is excluded.", 20, ge=3)
    aborted_runs: Literal["stop", "drop", "keep"] = define_key(
        "What to do with a test that a log shows was not finished.", "stop"
    )
    other_task_runs: Literal["stop", "drop"] = define_key(
        "What to do with a log's test that is not of `task`.", "stop"
    )
    repeated_runs: Literal["stop", "first", "last", "sessions", "join"] = define_key(
        "What to do with several runs or files of one participant and session.", "stop"
    )
    similar_ids: Literal["stop", "merge", "keep"] = define_key(
        "What to do with ids that differ only in spelling, such as 001 and 1.", "stop"
    )
    participants: str | None = define_key(
        "A table with the column participant, and any of include, group, age and covariates.", None
    )
    exclude_ids: list[ParticipantId] = define_key("Participants to exclude.", [])
    group_ids: dict[MappingKey, list[ParticipantId]] = define_key(
        "Groups, each with its ids or globs, for those with no group in `participants`.", {}
    )
    missing_values: MissingValues = define_key(
        "Columns of `participants`, each with its codes for no value. `[]`: all are real.", {}
    )
    column_types: dict[MappingKey, Literal["number", "text"]] = define_key(
        "Columns of `participants`, each with its type, where its values leave a doubt.", {}
    )
    summary_rows: SummaryRowAction = define_key(
        "What to do with a row of `participants` that looks like a total or a mean.", "stop"
    )
    factors: Factors = define_key("The design's factors, by name.", {})
    groups: GroupConfig = define_key("How to form groups. By default, by the column `group`.", {})
    flags: FlagConfig = define_key("When to flag a session, and which flags exclude it.", {})
    allow: list[Literal[*MST_CHECKS]] = define_key(  # type: ignore[valid-type]
        "Checks to skip, because the data are known to be right. Each error names its check.", []
    )
    as_published: bool = define_key(
        "Keep a paper's procedure where ours corrects it. True by default with `reproduces`.", False
    )

    @model_validator(mode="after")
    def _rename_group_factor(self) -> Self:
        """With ``groups.column``, the levels of ``group`` are those of that column."""
        if (column := self.groups.column) and "group" in self.factors:
            self.factors.setdefault(column, self.factors.pop("group"))
        return self

    @property
    def group_levels(self) -> LevelRules:
        """The rules for the levels of the column that forms the groups."""
        return get_level_rules(self.factors, self.allow, self.groups.column or "group")

    @property
    def deadline_seconds(self) -> float | None:
        """The declared deadline, or None if there is none or it is not declared."""
        return None if self.deadline == "none" else self.deadline

    @property
    def uses_original_id(self) -> bool:
        """Whether ids come from `participant`, alone or as a part of ``participant_id``."""
        return "{participant}" in (self.participant_id or "{participant}")

    @property
    def non_ascii_labels(self) -> list[str]:
        """The words with letters outside ASCII that are matched against the files' text."""
        keys = "columns", "where", "stimuli", "responses", "factors", "missing_values"
        return self.list_non_ascii_words(*keys)

    @property
    def is_deadline_known(self) -> bool:
        """Whether the config or the logs state the deadline, or that there was none."""
        return self.deadline is not None or self.format in LOG_FORMATS

    @property
    def has_rts(self) -> bool:
        """False if ``columns.rt`` declares that the data have no RTs."""
        return not self.columns.is_null("rt")

    @property
    def lure_bin_paths(self) -> list[str]:
        """The distinct files of ``lure_bins``."""
        return list(dict.fromkeys(filter(None, self.lure_bins.values())))

    @property
    def session_levels(self) -> LevelRules:
        """The rules for the levels of ``session``, which ``factors`` may call by its column."""
        return get_level_rules(self.factors, self.allow, "session", self.columns.session)

    @property
    def task_spec(self) -> TaskSpec:
        """The specification that ``task`` names."""
        return TASKS[self.task]
