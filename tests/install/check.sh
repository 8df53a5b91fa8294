#!/usr/bin/env bash
# Installs a build, moves the prefix to a path with a space, and uses it in each documented way.
set -euo pipefail

here=$(cd "$(dirname "$0")" && pwd)
examples="$here/../../examples"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cmake --install "$1" --prefix "$scratch/first" >/dev/null
root="$scratch/moved prefix"
mv "$scratch/first" "$root"
cd "$scratch"

echo "find_package"
cmake -S "$here" -B consumer -DCMAKE_PREFIX_PATH="$root" >/dev/null
cmake --build consumer >/dev/null
consumer/cpp_api | grep -F 'codes 42 127'
consumer/geglu | grep -F '1.68 -0.48'

echo "set_env.sh"
# shellcheck source=/dev/null
source "$root/set_env.sh"
[[ $ASCEND_HOME_PATH == "$root" && $ASCEND_TOOLKIT_HOME == "$root" && -d $ASCEND_OPP_PATH/lib64 ]]
includes=(-I"$root/include" -I"$root/include/aclnn" -I"$root/include/aclnnop")
"$CXX" -std=c++11 "$examples/leaky_relu.cpp" "${includes[@]}" -L"$root/lib64" \
  -lascendcl -lnnopbase -lopapi_math -lopapi_nn -o ascend
./ascend | grep -F -- '-0.5 -0.25 0 3'
"$CXX" -x c -std=c99 -Wall -Werror "$here/lookup.c" "${includes[@]}" -I"$root/acllib/include" \
  -L"$root/lib64" -lacl_rt -lacl_op_compiler -lfmk_onnx_parser -ldl -o lookup
./lookup

echo "an Ascend C kernel"
"$CXX" -std=c++17 "$examples/kit/kernel.cpp" -I"$root/include" -I"$root/include/kit" \
  -L"$(dirname "$(find "$root" -name libfoothill_kit.so)")" -lfoothill_kit -o kernel
./kernel | grep -F -- '-500 -0.5 0 999'

echo "pkg-config"
PKG_CONFIG_PATH=$(dirname "$(find "$root" -name foothill.pc)") pkg-config --cflags --libs foothill |
  xargs "$CXX" -std=c++20 "$examples/cpp_api.cpp" -o plain
./plain | grep -F 'codes 42 127'

echo "every declared function is exported"
declared=$(grep -rhoE '\b[aA]cl\w+\(' "$root"/include/acl* | tr -d '(' | sort -u)
exported=$(nm -D --defined-only --format=just-symbols "$root"/lib64/lib{ascendcl,nnopbase,opapi}.so | grep -E '^[aA]cl' | sort -u)
diff <(echo "$declared") <(echo "$exported")

echo "nothing of another library's is exported"
if nm -DC --defined-only "$root"/lib*/lib*.so |
  grep -E '^\w+ \w ([a-z ]+ )?(std|fmt|hwy|__gnu_cxx)::'; then exit 1; fi
