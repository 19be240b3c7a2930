#!/bin/bash
# Usage: tools/lint.sh [FILE.cpp...]
# Checks the layout of src/, the generated header, formatting, the Python, and then runs clang-tidy over the named
# files, or over all. Headers are checked through the files that include them.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
install_packages $test_packages $lint_packages
files() { git ls-files --cached --others --exclude-standard -- "$@" ':!ScriptEngine.h' ':!tests/released'; }
in_parallel() { xargs --max-procs "$jobs" --max-args 1 "$@"; }

python3 tools/amalgamate.py --check
python3 tools/check_includes.py
clang-format --dry-run --Werror $(files '*.h' '*.cpp' '*.c')
flake8 $(files '*.py')
mypy --strict $(files '*.py' ':!:tests')

work=build/lint
cmake -S . -B $work -G Ninja --log-level=WARNING -DSCRIPTENGINE_TESTS=ON -DCMAKE_CXX_COMPILER=clang++ \
  -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON
cmake -S bench -B $work/bench -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER=clang++
sources=${*:-$(files '*.cpp')}
# A file that no CMake project lists borrows the flags of a neighbour.
printf '%s\n' $sources | in_parallel sh -c \
  'case $1 in bench/*) database=$0/bench ;; *) database=$0 ;; esac; clang-tidy --quiet -p $database $1 2>&1' $work |
  sed '/^[0-9]* warnings\? generated/d'

# Each part of src/ compiles alone.
(($#)) || files 'src/*/*.h' | in_parallel clang++ -std=c++17 -fsyntax-only -w -Isrc -DSCRIPTENGINE_JIT -x c++-header
