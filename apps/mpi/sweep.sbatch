#!/bin/bash
# A sweep on eight GPUs, as in: sbatch sweep.sbatch mlp-sweep runs/shared --repeats 16
# If the job ends early, submit the same line again.
#SBATCH --job-name=wick-sweep
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=4
#SBATCH --time=01:00:00
#SBATCH --signal=TERM@60
set -euo pipefail

# With srun, the SIGTERM of --signal goes to the ranks, which then have 60 s to save. mpirun would kill them after 1 s in
# Open MPI 4, and after 250 ms in Open MPI 5. Both versions support PMIx.
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  wick-mpi sweep "$1" --out "$2" --resume --device cuda "${@:3}"
