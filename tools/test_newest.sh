#!/bin/bash
# Usage: tools/test_newest.sh [gcc | clang | wasm | macos | windows_arm]...
# The compilers and platforms that CI has no time for. It needs micromamba, and installs what Debian lacks from
# conda-forge into build/newest. With no name it does all.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$root/build/newest
source "$root/tools/packages.sh"
source "$root/tools/targets/common.sh"
install_packages $build_packages dpkg-dev
strict=(-std=c++23 -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Werror -I"$root" -I"$root/examples")
jit=(-DSCRIPTENGINE_JIT -DASMJIT_STATIC -isystem "$work/asmjit/src")
whole=(-DSCRIPTENGINE_SEPARATE "$root/tools/implementation.cpp")

# install NAME PACKAGE... makes the folder $work/NAME.
install() { [[ -d $work/$1/bin ]] || micromamba create --quiet --yes --prefix "$work/$1" --channel conda-forge "${@:2}"; }

# play EXAMPLE COMMAND... runs the command in the example's folder, and compares what it prints.
play() { (cd "$root/examples/$1" && "${@:2}" | diff - expected.txt); }

# native NAME COMPILER [FLAG...] builds the engine, two examples and a program that throws through machine code.
native() {
  local folder=$work/$1 program backend
  build_asmjit "$folder/asmjit" "${@:2}" -w
  "${@:2}" "${strict[@]}" "${jit[@]}" "${whole[@]}" -O1 -c -o "$folder/engine.o"
  "${@:2}" "${strict[@]}" "${jit[@]}" "${whole[@]}" -DASMJIT_NO_LOGGING -fsyntax-only
  for program in examples/harbour/main examples/game_loop/main tests/header/throwing; do
    local name=${program%/main}
    "${@:2}" "${strict[@]}" "${jit[@]}" -DSCRIPTENGINE_SEPARATE "$root/$program.cpp" "$folder/engine.o" \
      "$folder/asmjit/asmjit.o" -o "$folder/${name##*/}"
  done
  for backend in jit interpreter; do
    play harbour "$folder/harbour" $backend
    play game_loop "$folder/game_loop" $backend
  done
  [[ $("$folder/throwing" 2>&1) == 'caught' ]]
}

test_gcc() {
  install gcc gxx_linux-64
  native gcc "$work/gcc/bin/x86_64-conda-linux-gnu-g++"
}

# With libc++ and LLVM's unwinder. Their packages conflict with those of Clang 14, so they are only unpacked.
test_clang() {
  install_packages clang-22 libclang-rt-22-dev
  local llvm=$work/clang/usr/lib/llvm-22
  [[ -d $llvm ]] || (
    mkdir -p "$work/clang" && cd "$work/clang"
    apt-get download -qq libc++{,abi}-22-dev libunwind-22-dev
    for package in ./*.deb; do dpkg -x "$package" .; done
  )
  native clang clang++-22 -stdlib=libc++ -nostdinc++ -isystem "$llvm/include/c++/v1" -rtlib=compiler-rt -unwindlib=libunwind \
    -Wno-unused-command-line-argument -L"$llvm/lib" -static-libstdc++ -static-libgcc
}

test_wasm() {
  install wasm emscripten
  micromamba run --prefix "$work/wasm" em++ "${strict[@]}" -O1 -fexceptions -sNODERAWFS -sALLOW_MEMORY_GROWTH -sSTACK_SIZE=1MB \
    "$root/examples/harbour/main.cpp" -o "$work/wasm/harbour.js"
  play harbour node "$work/wasm/harbour.js" auto
}

# Only compiled. The C headers of macOS come with zig.
test_macos() {
  install macos clangxx=22 libcxx-devel=22
  install zig zig
  fetch_asmjit
  local headers=$work/zig/lib/zig/libc/include
  for processor in arm64 x86_64; do
    "$work/macos/bin/clang++" --no-default-config -target $processor-apple-macos13.3 -nostdlibinc -isystem "$work/macos/include/c++/v1" \
      -idirafter "$headers/any-macos-any" "${strict[@]}" "${jit[@]}" "${whole[@]}" -fsyntax-only
  done
}

# Only compiled, beside <windows.h>.
test_windows_arm() {
  install zig zig
  fetch_asmjit
  ZIG_GLOBAL_CACHE_DIR=$work/zig/cache "$work/zig/bin/zig" c++ -target aarch64-windows-gnu -include windows.h "${strict[@]}" "${jit[@]}" "${whole[@]}" \
    -O0 -g0 -c -o "$work/zig/engine.o"
}

(($#)) || set -- gcc clang wasm macos windows_arm
for target in "$@"; do
  started=$SECONDS
  "test_$target"
  echo "== $target passed in $((SECONDS - started)) s"
done
