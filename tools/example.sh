#!/bin/bash
# Usage: tools/example.sh [NAME]
# On Debian, installs a compiler and asmjit, builds build/scriptengine and one example (by default hello), and runs the
# example as native code.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
name=${1:-hello}
if [[ ! -f examples/$name/main.cpp ]]; then
  echo "There is no example '$name'. These are:" $(cd examples && dirname ./*/main.cpp | tr -d ./) >&2
  exit 2
fi
install_packages $test_packages
cmake -S . -B build -G Ninja -DSCRIPTENGINE_TESTS=ON --log-level=WARNING
cmake --build build --target scriptengine "example_$name"
cd "examples/$name"
"../../build/examples/$name" jit
