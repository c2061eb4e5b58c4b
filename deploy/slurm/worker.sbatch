#!/usr/bin/env bash
# Lends one node's allocation to a tuner-server. Arguments go to tuner-worker.
#   sbatch [--array=1-8] deploy/slurm/worker.sbatch [--credential FILE]
#SBATCH --job-name=tuner-worker
#SBATCH --nodes=1
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --gres=gpu:1
#SBATCH --time=4:00:00
# Drains two minutes before the time limit. B: spares the children, whose trials would be lost.
#SBATCH --signal=B:TERM@120
set -euo pipefail

if [[ -z ${SLURM_JOB_GPUS:-} ]]; then
  # Slurm then sets neither of these, and the worker would take the GPUs of other jobs.
  export ROCR_VISIBLE_DEVICES=-1 CUDA_VISIBLE_DEVICES=-1
elif [[ -n ${ROCR_VISIBLE_DEVICES:-} && ! -d /proc/driver/nvidia ]]; then
  # Slurm may set these as well. ROCm would apply them to the GPUs that are left, and find none.
  unset CUDA_VISIBLE_DEVICES GPU_DEVICE_ORDINAL
fi

exec tuner-worker --name "$SLURMD_NODENAME-$SLURM_JOB_ID" --compilers "$SLURM_CPUS_ON_NODE" "$@"
