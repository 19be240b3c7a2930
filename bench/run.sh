#!/bin/sh
# Installs what the benchmarks need (Debian 12, x86-64), then builds and runs them. `bench/run.sh --help` says more.
set -eu
packages="g++ cmake ninja-build pkg-config python3 valgrind linux-perf libasmjit-dev:amd64 liblua5.4-dev libluajit-5.1-dev
  libtcc-dev tcc g++-12-multilib linux-libc-dev:i386 libasmjit-dev:i386"
if ! dpkg --status $packages >/dev/null 2>&1; then
  [ "$(id -u)" = 0 ] && sudo= || sudo=sudo
  $sudo dpkg --add-architecture i386
  $sudo apt-get update >&2
  $sudo apt-get install --yes --no-install-recommends $packages >&2
fi
exec python3 "$(dirname "$0")/run.py" "$@"
