#!/bin/bash
# Runs the unit tests under AddressSanitizer and UBSan, then again with a collection at every allocation and the value
# stack moved at every push, and the tests of threads under ThreadSanitizer. The poster example must leak nothing.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
install_packages $test_packages $sanitizer_packages

# build FOLDER SANITIZERS TARGET
build() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DSCRIPTENGINE_TESTS=ON -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_BUILD_TYPE=Debug \
    -DCMAKE_CXX_FLAGS_DEBUG="-O0 -gline-tables-only -fsanitize=$2 -fno-sanitize-recover=all"
  cmake --build "$1" --target "$3"
}

# These sanitizers cannot find room for their shadow memory under the wider address randomisation of newer kernels.
run() { setarch "$(uname -m)" --addr-no-randomize "$@"; }

build build/address address,undefined unit_tests
run build/address/tests/unit_tests &
((jobs > 1)) || wait $!
SCRIPTENGINE_STRESS=1 run build/address/tests/unit_tests
wait $!
SCRIPTENGINE_DEBUGGED=1 run build/address/tests/unit_tests --test-case='script files*'

# The language server, on a sample of the half-typed scripts.
build build/address address,undefined scriptengine
run python3 tests/editors/cut_scripts.py build/address/scriptengine 300

# poster ENDING BACKEND FILE [TITLE]. A sanitizer's report has an exit status of its own, which no ending names.
poster() {
  local said status=0
  said=$(cd examples/poster && ASAN_OPTIONS=exitcode=99 run ../../build/address/examples/poster "${@:2}" 2>&1) || status=$?
  [[ "$said status $status" == *$1 ]] || { printf 'poster %s ended with %d:\n%s\n' "${*:2}" $status "$said" && false; }
}
build build/address address,undefined example_poster
picture=$PWD/build/address/poster.png
for backend in jit interpreter; do
  poster 'lake * status 0' $backend "$picture"
  poster 'title.seq:*not valid UTF-8* status 1' $backend "$picture" $'\xFF'
  poster 'poster.seq:*error while writing* status 1' $backend "$picture/in a file.png"
done

build build/thread thread thread_tests
run build/thread/tests/thread_tests
