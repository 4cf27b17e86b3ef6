#!/usr/bin/env bash
# sbatch [--nodes N] [--gpus-per-node N] training/train.sbatch RECIPE [KEY=VALUE ...]
# Submit it from the environment that has evolvenav. Submitting the same command again resumes the run.
#SBATCH --job-name=evolvenav
#SBATCH --nodes=1
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=8
#SBATCH --cpus-per-task=32
#SBATCH --mem=240G
#SBATCH --time=2-00:00:00
#SBATCH --signal=TERM@900
set -euo pipefail

first_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
# The ranks get the signal 15 minutes before the limit, and torchrun leaves them the time to save.
# Some releases of Slurm do not pass the job's --cpus-per-task on to srun.
exec srun --cpus-per-task "$SLURM_CPUS_PER_TASK" \
    torchrun --nnodes "$SLURM_JOB_NUM_NODES" --nproc-per-node "$SLURM_GPUS_ON_NODE" --shutdown-timeout 840 \
    --rdzv-backend c10d --rdzv-id "$SLURM_JOB_ID" --rdzv-endpoint "$first_node:$((20000 + SLURM_JOB_ID % 10000))" \
    -m evolvenav train "$@"
