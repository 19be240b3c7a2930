#!/bin/bash
# Usage: tools/lint.sh [--all | FILE.cpp...]
# Checks the layout of src/, the generated header, formatting, the Python, and then runs clang-tidy over the named
# files, or over those that have changed since the release. Headers are checked through the files that include them.
# --all takes every file, and also checks that each part of src/ compiles alone. That takes three times as long.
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
release=$(cd bench && python3 -B -c 'import rows; print(rows.RELEASE)')
# A shallow clone has no release, so all its files count as changed.
is_released() { git cat-file -e "$release:$1" 2>/dev/null && git diff --quiet "$release" -- "$1"; }
case ${1:-} in
  --all) sources=$(files '*.cpp') ;;
  '') sources=$(for file in $(files '*.cpp'); do is_released "$file" || echo "$file"; done; echo tools/implementation.cpp) ;;
  *) sources=$* ;;
esac

# together PATTERN WRAP takes the sources that match out of the list, and puts in one file that includes them. Nearly all
# of clang-tidy's time goes on the headers, which it then reads once. With WRAP, each gets a namespace of its own.
together() {
  local group joined=$work/together_$((++groups)).cpp
  group=$(grep -E "$1" <<<"$sources") || return 0
  # A file that opens a header's namespace again would hide that.
  [[ -z ${2:-} ]] || group=$(grep -L '^namespace [a-z_]* {' $group || true)
  [[ -n $group ]] || return 0
  sources=$(grep -vxF "$group" <<<"$sources"; echo "$joined")
  {
    [[ -z ${2:-} ]] || grep -hE '^#include' $group | sort -u | sed 's|$|  // NOLINT|'
    for file in $group; do
      printf '%s\n#include "%s"  // NOLINT\n%s\n' "${2:+namespace ${file//[\/.]/_} {}" "$PWD/$file" "${2:+\}}"
    done
  } >"$joined"
  # It borrows the flags of its first source, or else those that it is told.
  python3 - "$work/compile_commands.json" "$PWD/${flags_of:-${group%%$'\n'*}}" "$PWD/$joined" <<'PYTHON'
import json, sys
path, first, joined = sys.argv[1:]
commands = json.load(open(path))
own = next(command for command in commands if command["file"] == first)
json.dump(commands + [{key: value.replace(first, joined) for key, value in own.items()}], open(path, "w"))
PYTHON
}
sources=$(printf '%s\n' $sources | sort -u)
groups=0
together '^tests/daedalus/.*_test\.cpp$' wrap
together '^tests/.*_test\.cpp$' wrap
# Two files stay apart, since their names of Daedalus would clash with those of the sequence language.
together '^tools/runner/(dump|inspect)'
together '^tools/runner/'
flags_of=tools/runner/main.cpp together '^(tools/(protocol|debugger)/|tools/lsp/(project|requests|lsp_command)|tests/editors/)'
flags_of=tools/runner/main.cpp together '^tools/lsp/'

# A file that no CMake project lists borrows the flags of a neighbour.
in_parallel <<<"$sources" sh -c \
  'case $1 in bench/*) database=$0/bench ;; *) database=$0 ;; esac
   clang-tidy --quiet -p $database --extra-arg=-I$PWD/tools/debugger $1 2>&1' $work |
  sed '/^[0-9]* warnings\? generated/d'

if [[ ${1:-} == --all ]]; then
  files 'src/*/*.h' | in_parallel clang++ -std=c++17 -fsyntax-only -w -Isrc -DSCRIPTENGINE_JIT -x c++-header
fi
