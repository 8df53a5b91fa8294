#!/usr/bin/env bash
# The stages of `./dev gpu`. They install nothing, and use the `python3` that has PyTorch.
# FOOTHILL_DEPENDENCIES may name a folder from `./dev gpu gather`.
set -euo pipefail

dependencies=${FOOTHILL_DEPENDENCIES:+$(realpath "$FOOTHILL_DEPENDENCIES")}
root=$(cd "$(dirname "$0")/.." && pwd)
out="$root/build/gpu"
export PYTHONPATH="$out/site:$root/bench${dependencies:+:$dependencies/python}"
export CMAKE_PREFIX_PATH="${dependencies:+$dependencies/usr}${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}"

# Run it on a Debian machine with a network.
gather() {
  mkdir -p "${1:?name the folder to fill}"
  cd "$1"
  apt-get download libhwy-dev libhwy1 libfmt-dev libfmt9 libgtest-dev libgmock-dev
  for package in ./*.deb; do
    dpkg-deb --extract "$package" .
    rm "$package"
  done
  python3 -m pip install --quiet --upgrade --target python nanobind scikit-build-core
}

build() {
  cmake -S "$root" -B "$out" -G Ninja -DFOOTHILL_CUDA=ON -DFOOTHILL_BUILD_TESTS=ON -DFOOTHILL_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$(command -v python3)" -DCMAKE_CUDA_ARCHITECTURES=native --log-level=WARNING "$@"
  cmake --build "$out"
  mkdir -p "$out/site"
  cp -r "$root/python/foothill" "$out/site"
  cp "$out"/lib/_binding.*.so "$out/site/foothill"
}

# The tests pass over a GPU that they cannot find.
require_gpu() { python3 -c 'import foothill, sys; sys.exit(0 if foothill.cuda_device_count() else "There is no GPU")'; }

test() {
  require_gpu
  "$out/bin/foothill_tests" --gtest_brief=1 --gtest_filter='*cuda:Gpu.*'
  FOOTHILL_DEVICE=cuda "$out/bin/foothill_tests" --gtest_brief=1 --gtest_filter='Table/Contracts.*:AclQueues.*'
  FOOTHILL_DEVICE=cuda ctest --test-dir "$out" --output-on-failure --no-tests=error -R '^example\.'
  python3 -m pytest -q -p no:cacheprovider "$root/tests/python/test_cuda.py" "$@"
}

sanitize() {
  require_gpu
  local tool
  for tool in memcheck racecheck synccheck; do
    compute-sanitizer --tool "$tool" --error-exitcode 1 "$out/bin/foothill_tests" --gtest_brief=1 \
      --gtest_filter="${1:-*MixedViews*cuda:Gpu.Quantised*:Gpu.AToken*:Gpu.EachWay*}"
  done
}

race() { python3 -m race --device cuda --json "$out/race.json" --chart "$out/race.svg" "$@"; }

case "${1:-}" in
  gather | build | test | sanitize | race) "$@" ;;
  "") for stage in build test sanitize race; do "$stage"; done ;;
  *) echo "usage: ./dev gpu [gather FOLDER | build | test | sanitize | race] [ARGS]" >&2 && exit 2 ;;
esac
