#!/bin/bash
# Checks how much the plain include makes a host compile. It looks at the size and the symbols of object files, since
# those are steady where a time is not. The compiler is Debian 12's GCC for x64.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
install_packages g++ libasmjit-dev:amd64
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# at_most BYTES NAME compiles a file of bench/build_cost/, and checks the size of its code and constants.
at_most() {
  g++ -std=c++17 -O2 -DSCRIPTENGINE_JIT -DASMJIT_STATIC -I. -c "bench/build_cost/$2.cpp" -o "$work/$2.o"
  local bytes
  read -r bytes _ < <(size "$work/$2.o" | tail -1)
  echo "$2.cpp gives $bytes bytes, of at most $1"
  ((bytes <= $1))
}

at_most 600 nothing
# A new feature should be reached through a pointer that its own API installs. Raise this only for what every host needs.
at_most 440000 hello

# Hello world uses no Daedalus, folder, C callback, type builder, reload or debugger.
nm --demangle "$work/hello.o" >"$work/symbols"
for name in Module Checker FolderWalk CallbackPool Trampoline TypeBuilder TypeRegistry ApiWriter Migration HeldContainer Watcher Session; do
  grep -Eq "^(class|struct) $name\b" ScriptEngine.h || { echo "There is no class $name to look for." && false; }
  ! grep -E "\b$name(::|<|$)" "$work/symbols" || { echo "Hello world must not compile $name." && false; }
done
# Registering a name keeps Daedalus's index of names up to date.
! grep 'daedalus::' "$work/symbols" | grep -v daedalus::Spellings || { echo 'Hello world must not compile Daedalus.' && false; }
