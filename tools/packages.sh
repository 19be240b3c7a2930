# The Debian packages that each check needs, and how many jobs it may run at once. The checks source this file.

# Installs those of the Debian packages that are missing.
install_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *'ok installed'* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  for package in "${missing[@]}"; do
    [[ $package != *:* ]] || "${as_root[@]}" dpkg --add-architecture "${package#*:}"
  done
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Whatever the target, the tests are built with these.
header_only_packages='doctest-dev libcli11-dev nlohmann-json3-dev'
build_packages="g++ cmake ninja-build python3 locales $header_only_packages"

test_packages="$build_packages pkg-config libasmjit-dev:$(dpkg --print-architecture) liblua5.1-0-dev liblua5.2-dev
  libsqlite3-dev zlib1g-dev libosmesa6-dev libcairo2-dev libfontconfig-dev libglm-dev libsdl2-dev"
package_test_packages='git clang'
lint_packages='git clang clang-format clang-tidy flake8 mypy valgrind liblua5.4-dev libluajit-5.1-dev'
editor_packages=lcov
sanitizer_packages='clang libclang-rt-14-dev'
declare -A target_packages=(
  [x64]=$test_packages
  [libc++]='libasmjit-dev:amd64 clang libc++-14-dev libc++abi-14-dev'
  [x86]='libasmjit-dev:i386 g++-12-multilib linux-libc-dev:i386'
  [win32]='dpkg-dev g++-mingw-w64-i686-posix wine wine64 wine32:i386'
  [win64]='dpkg-dev g++-mingw-w64-x86-64-posix wine wine64'
  [aarch64]='libasmjit-dev:arm64 g++-aarch64-linux-gnu qemu-user'
  [header]='dpkg-dev make clang libc++-14-dev libc++abi-14-dev libx11-dev g++-12-multilib linux-libc-dev:i386
    g++-mingw-w64-i686-posix g++-mingw-w64-x86-64-posix g++-arm-linux-gnueabihf qemu-user'
)

export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
jobs=$CMAKE_BUILD_PARALLEL_LEVEL
