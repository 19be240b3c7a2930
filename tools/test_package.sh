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
  expect "ScriptEngine: $3" "$(cmake -S . -B build -G Ninja "${@:4}" 2>&1)"
  # The plain include compiles the project's two files and no others, and no target has any of our warning flags.
  expect '2 files, 0 with' "$(ninja -C build -t commands all | grep -c ' -c ') files, $(grep -c ' -Wall' build/build.ninja) with"
  cmake --build build --target game compiled_game >&2
  expect "42 $2" "$(build/game)"
  expect "42 $2" "$(build/compiled_game)"
  expect ' U scriptengine::Engine::Take' "$(nm -C build/CMakeFiles/rules.dir/game.cpp.o)"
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
cp -r "$root/examples/village" .
with_cmake installed jit 'JIT and interpreter' -DCMAKE_PREFIX_PATH="$work/prefix"
cmake --build build --target village
(cd village && ../build/village/village jit --play --debug | diff - expected.txt)

echo '-- the arguments of find_package'
# finding ARGUMENTS [CMAKE-OPTION...] prints what a project that looks for the package is told.
finding() {
  cmake --fresh -S "$root/tests/package/finding" -B "$work/finding" -G Ninja -DCMAKE_PREFIX_PATH="$work/prefix" \
    -DCMAKE_CXX_COMPILER_WORKS=ON -DARGUMENTS="$1" "${@:2}" 2>&1 || echo 'it was fatal'
}
no_asmjit=-DCMAKE_DISABLE_FIND_PACKAGE_asmjit=ON
expect $'looking\n-- found 1, JIT TRUE' "$(finding 'QUIET;COMPONENTS;Compiled;JIT')"
expect $'looking\n-- found 0' "$(finding 'QUIET;COMPONENTS;Unknown')"
expect 'found 1, JIT FALSE' "$(finding 'OPTIONAL_COMPONENTS;JIT' $no_asmjit)"
expect 'the component JIT is missing' "$(finding 'REQUIRED;COMPONENTS;JIT' $no_asmjit)"
expect $'found 0, JIT FALSE\n-- Configuring done' "$(finding '' $no_asmjit -DSCRIPTENGINE_USE_JIT=ON)"

enter fetched
with_cmake fetched jit 'JIT and interpreter' -DURL="file://$work/source" -DSCRIPTENGINE_INSTALL=ON
cmake --install build --prefix "$work/game prefix" >/dev/null
expect 'ScriptEngine::Compiled' "$(cat "$work/game prefix/lib/cmake/Game/Game.cmake")"
expect 'found 1' "$(finding REQUIRED -DCMAKE_PREFIX_PATH="$work/game prefix")"
expect 'SCRIPTENGINE_USE_JIT is OFF' "$(cmake -S . -B interpreted -G Ninja -DURL="file://$work/source" -DINTERPRET=ON)"

enter vendored-without-asmjit
cp -r "$work/source" ScriptEngine
with_cmake vendored interpreter 'interpreter only (asmjit not found' $no_asmjit -DBUILD_SHARED_LIBS=ON
expect ' T scriptengine::Engine::Take' "$(nm -C build/librules.so)"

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
expect -DASMJIT_STATIC "$(pkg-config --cflags scriptengine)"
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
