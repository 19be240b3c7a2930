#!/bin/bash
# Installs what the benchmarks need (Debian 12, x86-64), then builds and runs them. `bench/run.sh --help` says more.
set -euo pipefail
source "$(dirname "$0")/../tools/packages.sh"
install_packages g++ git cmake ninja-build pkg-config python3 valgrind linux-perf libasmjit-dev:amd64 liblua5.4-dev \
  libluajit-5.1-dev g++-12-multilib linux-libc-dev:i386 libasmjit-dev:i386 >&2
exec python3 "$(dirname "$0")/run.py" "$@"
