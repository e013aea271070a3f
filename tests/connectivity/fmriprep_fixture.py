"""Write a small fMRIPrep directory whose regions have known correlations."""

import nibabel as nib
import numpy as np
import pandas as pd

VOLUME_COUNT, REPETITION_TIME = 300, 2.0
SPIKE_VOLUMES = [0, 1, 60, 61, 62, 200]
MOTION_COLUMNS = [f"{kind}_{axis}" for kind in ("trans", "rot") for axis in "xyz"]
# The scan has 4 mm voxels. `outside` is outside its field of view, and `constant` is zero.
AFFINE = np.diag([4.0, 4, 4, 1])
CORTEX = {7: "front", 2: "back", 5: "constant"}
SUBCORTEX = {1: "outside", 2: "deep"}


def write_atlases(directory):
    cortex, subcortex = np.zeros((8, 4, 4), np.int16), np.zeros((24, 8, 8), np.int16)
    cortex[0:2], cortex[2:4], cortex[4:6] = 7, 2, 5
    subcortex[12:16], subcortex[20:] = 2, 1
    atlases = {
        "cortex": (cortex, AFFINE, CORTEX),
        "sub": (subcortex, np.diag([2.0, 2, 2, 1]), SUBCORTEX),
    }
    for name, (labels, affine, names) in atlases.items():
        nib.Nifti1Image(labels, affine).to_filename(directory / f"{name}.nii.gz")
        table = pd.Series(names, name="name")
        table.to_csv(directory / f"{name}.tsv", sep="\t", index_label="index")
    return [{"image": f"{directory}/{n}.nii.gz", "labels": f"{directory}/{n}.tsv"} for n in atlases]


def write_run(directory, stem, r, seed, artefact_scale=1.0, spikes=SPIKE_VOLUMES):
    """Write a run in which front and back correlate at r exactly, and deep with neither.

    Every region also contains a motion regressor, a slow drift and a few large spikes.
    """
    rng = np.random.default_rng(seed)
    noise = rng.normal(size=(VOLUME_COUNT, 3))
    noise = np.linalg.qr(noise - noise.mean(axis=0))[0] * VOLUME_COUNT**0.5
    signals = noise @ np.linalg.cholesky([[1, r, 0], [r, 1, 0], [0, 0, 1]]).T

    confounds = pd.DataFrame(
        rng.normal(size=(VOLUME_COUNT, 8)), columns=[*MOTION_COLUMNS, "csf", "white_matter"]
    )
    is_spike = np.isin(np.arange(VOLUME_COUNT), spikes)
    confounds["framewise_displacement"] = np.where(is_spike, 2.0, 0.1)
    confounds["std_dvars"] = np.where(is_spike, 3.0, 1.0)
    confounds.loc[0, ["framewise_displacement", "std_dvars"]] = np.nan
    confounds["non_steady_state_outlier00"] = (np.arange(VOLUME_COUNT) == 0).astype(int)
    drift = 3 * np.cos(np.linspace(0, 2 * np.pi, VOLUME_COUNT))
    nuisance = drift + artefact_scale * (3 * confounds["trans_x"].to_numpy() + 50 * is_spike)

    voxels = np.zeros((8, 4, 4, VOLUME_COUNT), np.float32)
    voxels[0:2], voxels[2:4], voxels[6:8] = 1000 + signals.T + nuisance
    image = nib.Nifti1Image(voxels, AFFINE)
    image.header.set_zooms((4, 4, 4, REPETITION_TIME))
    image.to_filename(path := directory / f"{stem}_space-MNI_desc-preproc_bold.nii.gz")
    table = directory / f"{stem}_desc-confounds_timeseries.tsv"
    confounds.to_csv(table, sep="\t", index=False, na_rep="n/a")
    table.with_suffix(".json").write_text("{}")
    return str(path)
