#!/usr/bin/env bash
# Puts as much of NVIDIA's CUDA toolkit as a build needs into a folder, from NVIDIA's Python packages.
set -euo pipefail

folder=${1:?name the folder to fill}
python3 -m pip install --quiet --upgrade --target "$folder" 'cuda-toolkit[nvcc,crt,nvvm,cccl,cudart,cublas,culibos]==13.0.*'
# CMake and nvcc look for the names of a system-wide toolkit.
ln -sfn lib "$folder/nvidia/cu13/lib64"
ln -sf libcudart.so.13 "$folder/nvidia/cu13/lib/libcudart.so"
