#!/bin/sh
# Usage: tests/fuzz/run.sh TARGET [SECONDS]. Fuzzes one target of targets.h under ASan and UBSan, starting from the
# project's own scripts. It builds, and keeps its corpus and findings, in $FUZZ_BUILD or else in build-fuzz/.
set -eu
cd "$(dirname "$0")/../.."
target=${1:-}
if [ -z "$target" ] || [ ! -d "tests/fuzz/inputs/$target" ]; then
  echo "usage: $0 TARGET [SECONDS], where TARGET is one of:" $(ls tests/fuzz/inputs) >&2
  exit 2
fi
build=${FUZZ_BUILD:-build-fuzz}
cmake -S . -B "$build" -G Ninja -DSCRIPTENGINE_TESTS=ON -DSCRIPTENGINE_WHOLE_SUITE=OFF -DCMAKE_BUILD_TYPE=None \
  -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_CXX_FLAGS="-O1 -g1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
cmake --build "$build" --target fuzzer

corpus=$build/corpus/$target
mkdir -p "$corpus"
dictionary=
case $target in
  sequence) seeds='*.seq' ;;
  daedalus) seeds='*.d' dictionary=-dict=tests/fuzz/daedalus.dict ;;
  *) seeds= ;;
esac
find tests examples bench -name "$seeds" | while read -r file; do
  cp "$file" "$corpus/$(echo "$file" | tr / -)"
done
FUZZ_TARGET=$target exec "$build/tests/fuzz/fuzzer" -max_total_time="${2:-900}" -max_len=2000 -len_control=20 -timeout=60 \
  $dictionary -print_final_stats=1 -artifact_prefix="$build/$target-" "$corpus" "tests/fuzz/inputs/$target"
