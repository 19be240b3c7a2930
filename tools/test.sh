#!/bin/bash
# Usage: tools/test.sh [CTEST-OPTION...]
# On Debian, installs what the tests need, builds everything into build/, and runs the tests and examples.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
install_packages $test_packages
cmake -S . -B build -G Ninja -DSCRIPTENGINE_TESTS=ON --log-level=WARNING
cmake --build build
ctest --test-dir build --parallel "$jobs" --output-on-failure --no-tests=error --timeout 900 "$@"
