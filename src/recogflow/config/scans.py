"""The connectivity keys that say how to read and denoise scans. They depend on no model."""

from typing import Literal

from recogflow.config.base import ConfigModel, Text, TextFileConfig, UniqueList, define_key

type Expansion = Literal["basic", "derivatives", "power2", "full"]

# In seconds.
MIN_REPETITION_TIME, MAX_REPETITION_TIME = 0.05, 10
# The checks that `allow` can skip: those of BOLD runs, and all.
BOLD_CHECKS = (
    "atlas_space",
    "confounds_file",
    "outliers_file",
    "repeated_regions",
    "repetition_time",
    "steady_state",
)
CONNECTIVITY_CHECKS = (
    *BOLD_CHECKS,
    "duplicate_files",
    "extreme_values",
    "matrix_scale",
    "numbered_regions",
    "region_columns",
    "similar_ids",
    "thresholded_matrices",
    "unmatched_files",
    "volume_rows",
)


class AtlasConfig(ConfigModel):
    image: str = define_key(
        "A NIfTI label image with 0 for the background. May have {participant} and {session}."
    )
    labels: str = define_key(
        "A table with the columns `index` and `name`. May have the same fields."
    )


class ConfoundConfig(ConfigModel):
    strategy: UniqueList[
        Literal["motion", "wm_csf", "global_signal", "compcor", "high_pass", "scrub"]
    ] = define_key("What to remove. `[]` reads no confounds file.", ["motion", "wm_csf", "scrub"])
    motion: Expansion = define_key("The six parameters, or with derivatives and squares.", "full")
    wm_csf: Expansion = define_key("The same for white matter and cerebrospinal fluid.", "basic")
    global_signal: Expansion = define_key("The same for the global signal.", "basic")
    compcor: Literal[
        "anat_combined",
        "anat_separated",
        "temporal",
        "temporal_anat_combined",
        "temporal_anat_separated",
    ] = define_key("Which CompCor components. They need `high_pass` too.", "anat_combined")
    n_compcor: int = define_key("The number of CompCor components.", 5, ge=1)
    fd_threshold: float = define_key("Scrub above this framewise displacement, in mm.", 0.5, gt=0)
    std_dvars_threshold: float = define_key("Scrub above this standardised DVARS.", 1.5, gt=0)
    scrub: int = define_key("Shorter segments between scrubbed volumes are scrubbed too.", 5, ge=0)


class RunConfig(TextFileConfig):
    """The keys that both the stack of matrices and the denoised time series depend on."""

    dummy_volumes: int = define_key(
        "For `timeseries` and `bold`, the number of volumes to drop from each run's start.", 0, ge=0
    )
    allow: list[Literal[*CONNECTIVITY_CHECKS]] = define_key(  # type: ignore[valid-type]
        "Checks to skip, because the data are known to be right. Each error names its check.", []
    )


class ScanConfig(RunConfig):
    """The keys that the stack of matrices depends on."""

    kind: Literal["matrices", "conn", "timeseries", "bold"] = define_key(
        "What the files hold.", "matrices"
    )
    files: Text | None = define_key(
        "A pattern with {participant}, and optionally {session} and {run}; or CONN's file.", None
    )
    values: Literal["r", "z", "covariance"] | None = define_key(
        "What `matrices` hold. Required unless their diagonals or values show it.", None
    )
    missing_values: list[float] = define_key(
        "Codes for a missing value in `matrices` or `timeseries`, such as -999.", []
    )
    subjects: str | None = define_key("For `conn`, a table of `subject` and `participant`.", None)
    ignore: UniqueList[Text] = define_key(
        "Columns of `timeseries` or `matrices` that are not regions.", []
    )
    estimator: Literal["pearson", "ledoit_wolf"] = define_key(
        "The plain correlation of time series, or one from a shrunk covariance.", "pearson"
    )
    min_volumes: int = define_key("A scan with fewer, after scrubbing, is excluded.", 30, ge=4)


class BoldConfig(RunConfig):
    """The keys that the denoised time series of BOLD runs depend on."""

    atlases: list[AtlasConfig] | None = define_key(
        "For `bold`, label images in the space of the runs.", None, min_length=1
    )
    confounds: ConfoundConfig = define_key("For `bold`, nilearn's load_confounds arguments.", {})
    high_pass: float | None = define_key("For `bold`, in Hz; null for none.", 0.008, gt=0)
    low_pass: float | None = define_key("For `bold`, in Hz; null for none.", None, gt=0)
    repetition_time: float | None = define_key(
        "For `bold`, in seconds. It overrides the JSON sidecars and the headers.",
        None,
        ge=MIN_REPETITION_TIME,
        le=MAX_REPETITION_TIME,
    )

    @property
    def is_filtered(self) -> bool:
        """Whether a filter is applied, which is the only use of the repetition time."""
        return bool(self.high_pass or self.low_pass)
