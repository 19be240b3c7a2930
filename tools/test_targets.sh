#!/bin/bash
# Usage: tools/test_targets.sh [x64 | x86 | win32 | win64 | aarch64 | libc++ | header]...
# On Debian 12 for x64, installs each named target's toolchain, then builds and runs the tests that a target can affect.
# x64 gets the whole suite, and "header" compiles ScriptEngine.h in the ways that hosts do. With no name it does all.
# It builds x64 in build/, and the others in $SCRIPTENGINE_TARGETS_DIR or build/targets.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(realpath -m "${SCRIPTENGINE_TARGETS_DIR:-$root/build/targets}")
source "$root/tools/packages.sh"
source "$root/tools/targets/common.sh"

start_wine() {
  export WINEPREFIX=$work/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;winedbg.exe=d' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX"
  # Started by a test, wine's own processes would hold that test's output open, and each test would wait for them.
  wineserver -p </dev/null &>/dev/null || [[ $? == 2 ]] # 2: it is running already.
  trap 'wineserver -k' EXIT
  wineboot -i </dev/null &>/dev/null
}

test_target() (
  local target=$1 folder=$work/$1
  local level=-O0
  [[ $target != aarch64 ]] || level=-O1 # qemu is so slow at calls that inlining saves more than it costs.
  local settings=(-DSCRIPTENGINE_TESTS=ON -DCMAKE_BUILD_TYPE=Debug -DCMAKE_CXX_FLAGS_DEBUG=$level
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON --log-level=WARNING)
  settings+=(--toolchain "$root/tools/targets/$target.cmake" -DSCRIPTENGINE_WHOLE_SUITE=OFF)
  # The runner's own code depends on the system and not on the processor, so one Windows build has it.
  case $target in
    win32) settings+=(-DCMAKE_REQUIRE_FIND_PACKAGE_{CLI11,nlohmann_json}=ON) ;;
    *) settings+=(-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON) ;;
  esac
  if [[ $target == win* ]]; then
    build_asmjit "$folder/asmjit" "$([[ $target == win32 ]] && echo i686 || echo x86_64)-w64-mingw32-g++-posix"
    # MinGW must not see the rest of /usr/include, so it gets a copy of these packages.
    dpkg --listfiles $header_only_packages | sed -nE 's#^/(.*\.(h|hpp|cmake))$#\1#p' | tar -C / -T - -c |
      tar -C "$folder" -x
    settings+=(-Dasmjit_DIR="$folder/asmjit" -DCMAKE_PREFIX_PATH="$folder/usr")
    start_wine
  fi
  cmake -S "$root" -B "$folder" -G Ninja "${settings[@]}"
  cmake --build "$folder"
  ctest --test-dir "$folder" --parallel "$jobs" --output-on-failure --no-tests=error --timeout 1500
)

test_header() {
  build_asmjit "$work/header/pic" g++ -fPIC
  build_asmjit "$work/header/arm" arm-linux-gnueabihf-g++ -Wno-psabi
  make --silent --keep-going -j "$jobs" -C "$work/header" -f "$root/tests/header/Makefile" ASMJIT="$work/asmjit/src"
}

(($#)) || set -- x64 x86 win32 win64 aarch64 libc++ header
needed=$build_packages
for target in "$@"; do
  needed+=" ${target_packages[$target]:?is not a target; see the top of $0}"
done
install_packages $needed
for target in "$@"; do
  started=$SECONDS
  case $target in
    header) test_header ;;
    x64) "$root/tools/test.sh" ;;
    *) test_target "$target" ;;
  esac
  echo "== $target passed in $((SECONDS - started)) s"
done
