# Activate the environment at $1. `run` installs this as the runner's bin/activate, which Snakemake
# sources twice for each job: conda's own script starts Python and loads every plugin, in 0.5 s.
export CONDA_PREFIX=$1 PATH=$1/bin:$PATH
for hook in "$CONDA_PREFIX"/etc/conda/activate.d/*.sh; do
    # shellcheck disable=SC1090
    [[ ! -e $hook ]] || source "$hook" >/dev/null
done
