#!/bin/bash
# Builds and runs small projects outside the checkout, one for each way of getting ScriptEngine, and checks what the
# compilers say to a host's common mistakes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
source "$root/tools/packages.sh"
install_packages $test_packages $package_test_packages
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# expect WANTED GOT
expect() {
  [[ $2 == *"$1"* ]] || { printf 'In %s, expected "%s" in:\n%s\n' "$PWD" "$1" "$2" >&2 && false; }
}

# Enters a new folder that has the host's sources.
enter() {
  cp -r "$root/tests/package/host" "$work/$1"
  cd "$work/$1"
  echo "-- $1"
}

# with_cmake PROJECT BACKEND MESSAGE [CMAKE-OPTION...]
with_cmake() {
  cp "$root/tests/package/$1/CMakeLists.txt" .
  expect "ScriptEngine: $3" "$(cmake -S . -B build -G Ninja -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:4}" 2>&1)"
  cmake --build build >&2
  expect "42 $2" "$(build/game)"
  # It compiles its own two files and no others, with none of our warning flags.
  expect '2 files, 0 with' "$(grep -c '"command"' build/compile_commands.json) files, $(grep -c ' -W' build/compile_commands.json) with"
  expect 'Total Tests: 0' "$(ctest --test-dir build -N)"
}

# The files as they are now, committed or not, in a repository of their own.
mkdir "$work/source"
git -C "$root" ls-files -z --cached --others --exclude-standard | tar -C "$root" --null -T - -c | tar -C "$work/source" -x
git -C "$work/source" init --quiet --initial-branch main
git -C "$work/source" add .
git -C "$work/source" -c user.name=test -c user.email=test@localhost commit --quiet --message Snapshot

cmake -S "$root" -B "$root/build" -G Ninja --log-level=WARNING
cmake --build "$root/build" --target scriptengine
cmake --install "$root/build" --prefix "$work/first prefix"
mv "$work/first prefix" "$work/prefix"
expect 3 "$(echo 'Print(Add(1, 2))' | "$work/prefix/bin/scriptengine" run -)"

echo '-- installed without the libraries of the runner'
expect 'the scriptengine command is left out' \
  "$(cmake -S "$root" -B "$work/bare" -G Ninja -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON)"
cmake --build "$work/bare"
cmake --install "$work/bare" --prefix "$work/bare/prefix"
[[ -f $work/bare/prefix/include/ScriptEngine.h && ! -e $work/bare/prefix/bin ]]

enter installed
with_cmake installed jit 'JIT and interpreter' -DCMAKE_PREFIX_PATH="$work/prefix"

enter fetched
with_cmake fetched jit 'JIT and interpreter' -DURL="file://$work/source"

enter vendored-without-asmjit
cp -r "$work/source" ScriptEngine
with_cmake vendored interpreter 'interpreter only (asmjit not found' -DCMAKE_DISABLE_FIND_PACKAGE_asmjit=ON

enter copied
cp "$root/ScriptEngine.h" .
g++ -std=c++17 -c main.cpp &
g++ -std=c++17 -c game.cpp
wait $!
g++ main.o game.o -o game
expect '42 interpreter' "$(./game)"

echo '-- pkg-config'
export PKG_CONFIG_PATH=$work/prefix/share/pkgconfig
rm ScriptEngine.h
g++ -std=c++17 $(pkg-config --cflags scriptengine) -c main.cpp -o main_jit.o &
g++ -std=c++17 $(pkg-config --cflags scriptengine) -c game.cpp -o game_jit.o
wait $!
g++ main_jit.o game_jit.o $(pkg-config --libs scriptengine) -o game
expect '42 jit' "$(./game)"

echo '-- files that disagree on the switches'
g++ -std=c++17 -I"$root" -DSCRIPTENGINE_SEPARATE -c game.cpp -o game_separate.o
g++ -std=c++17 -I"$root" -DSCRIPTENGINE_SEPARATE -DSCRIPTENGINE_IMPLEMENTATION -c main.cpp -o main_implementation.o
for pair in 'jit main.o game_jit.o' 'jit main_jit.o game.o' 'jit main_implementation.o game_jit.o' \
  'interpreter main_implementation.o game_separate.o'; do
  g++ ${pair#* } -lasmjit -o game
  expect "42 ${pair%% *}" "$(./game)"
done

python3 -B "$root/tests/package/mistakes.py"
