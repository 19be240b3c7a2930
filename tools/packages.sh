# For the scripts that set a Debian machine up. They source this file.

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

# What the native build of the tests needs.
test_packages="g++ cmake ninja-build pkg-config python3 locales doctest-dev libasmjit-dev:$(dpkg --print-architecture) liblua5.1-0-dev liblua5.2-dev
  libsqlite3-dev zlib1g-dev libosmesa6-dev"
