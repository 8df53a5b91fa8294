#!/usr/bin/env bash
# Installs the Python package in each documented way, into a new environment, and runs the README's
# examples from outside the checkout. The installs from source leave CUDA out, to save time.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
python="$root/.venv/bin/python"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# Takes a name, and what to give pip.
check() (
  echo "From $1"
  mkdir "$1" && cd "$1"
  python3 -m venv environment
  export PATH="$PWD/environment/bin:$PATH"
  CMAKE_ARGS=-DFOOTHILL_CUDA=OFF python -m pip install --quiet --disable-pip-version-check "$2"
  foothill verify "$root/examples/leaky_relu.json"
  foothill op new Leakyrelu
  foothill op test Leakyrelu

  # Highway and fmt come from the package, and OpenMP does not.
  package=$(python -c 'import foothill; print(*foothill.__path__)')
  needs=$(ldd "$package"/_binding*.so "$package"/sdk/lib*/lib{foothill_kit,opapi}.so)
  if grep -E 'lib(hwy|fmt)' <<<"$needs" | grep -vF "$package"; then exit 1; fi
  if grep libgomp <<<"$needs" | grep -F "$package"; then exit 1; fi

  eval "$(foothill env)"
  [[ -d $ASCEND_OPP_PATH/lib64 ]]
  g++ "$root/examples/leaky_relu.cpp" -I"$ASCEND_HOME_PATH/acllib/include" -L"$ASCEND_HOME_PATH/lib64" \
    -lascendcl -lnnopbase -lopapi -o leaky_relu
  ./leaky_relu

  # PyTorch is several gigabytes, so it is borrowed.
  "$python" -c 'import site; print(*site.getsitepackages())' >"$package/../borrowed.pth"
  awk '/^```$/ { code = 0 } code; /^```python$/ { code = 1 }' "$root/README.md" | python -
)

"$python" -m pip wheel --quiet --no-build-isolation --no-deps --config-settings=build-dir="$root/build/wheel" "$root"
(cd "$root" && "$python" -c 'import sys, scikit_build_core.build as b; b.build_sdist(sys.argv[1])' "$scratch" >/dev/null)
check wheel "$(echo "$PWD"/foothill-*.whl)"
check sdist "$(echo "$PWD"/foothill-*.tar.gz)"
check git "git+file://$root"
