"""Write a simulated matrix for each of a study's participants."""

from recogflow.config.connectivity import MatrixSimulation
from recogflow.connectivity import networks, participants, simulation
from recogflow.digest import derive_seed
from recogflow.io.job import start_job
from recogflow.io.mst.columns import get_behaviour_columns

job = start_job()
config = MatrixSimulation.parse_keys(job.params.simulate)
measures = participants.select_first_session(
    participants.read_participants_as_text(job.input.people),
    job.read_table("behaviour", get_behaviour_columns(job.task)),
    [edge.measure for edge in config.planted],
)
blocks = networks.load_blocks(config.regions, job.input.networks)
seed = derive_seed(job.params.seed, job.wildcards.study, "connectivity")
simulation.write_matrices(measures, blocks, config.planted, seed, job.output.matrices)
