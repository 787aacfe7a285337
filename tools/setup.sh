# shellcheck shell=bash
# Sourced by the scripts beside it: installs what is missing, and builds.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Outside the checkout; as root, where the tests' other users can read it.
if [[ $EUID == 0 ]]; then
  export INJECT_CACHE=${INJECT_CACHE:-/var/cache/inject-agent}
else
  export INJECT_CACHE=${INJECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/inject-agent}
fi

need_debian_packages() {
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing: ${missing[*]}" >&2
  [[ $EUID == 0 ]] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

need_build_packages() {
  need_debian_packages g++ cmake ninja-build default-jdk-headless libboost1.81-dev libboost-program-options1.81-dev \
    libfmt-dev libspdlog-dev zlib1g-dev
}

# need_conda_environment NAME SPEC...
need_conda_environment() {
  local prefix=$INJECT_CACHE/$1
  shift
  [[ -e $prefix/.complete ]] && return 0
  if ! command -v micromamba >/dev/null; then
    echo "error: this needs micromamba on the PATH, to get $* from conda-forge" >&2
    return 1
  fi
  echo "Fetching: $*" >&2
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2
  touch "$prefix/.complete"
}

need_agent_toolchains() {
  local platform
  platform=linux-$(uname -m | sed 's/x86_64/64/')
  need_conda_environment glibc-2.17 "gxx_impl_$platform=13" "sysroot_$platform=2.17"
  need_conda_environment zig zig=0.15
}

# build PRESET [-DSETTING...] [-- TARGET...]. It is silent unless something fails or there is work to show.
build() {
  local preset=$1 settings=() log
  shift
  while (($#)) && [[ $1 != -- ]]; do
    settings+=("$1")
    shift
  done
  if ! log=$(cd "$ROOT" && cmake --preset "$preset" "${settings[@]}" 2>&1); then
    echo "$log" >&2
    return 1
  fi
  (cd "$ROOT" && cmake --build --preset "$preset" ${2:+--target "${@:2}"}) >&2
}
