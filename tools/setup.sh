# shellcheck shell=bash
# Sourced by the scripts beside it: installs what is missing, and builds.

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# Outside the checkout; as root, where the tests' other users can read it.
if [[ $EUID == 0 ]]; then
  export INJECT_CACHE=${INJECT_CACHE:-/var/cache/inject-agent}
else
  export INJECT_CACHE=${INJECT_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/inject-agent}
fi

WINDOWS_JDKS=(17 21 24)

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
    libfmt-dev libspdlog-dev tao-pegtl-dev libprotozero-dev zlib1g-dev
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

# fetch_debian_source PACKAGE FOLDER, through a private list made from the machine's own.
fetch_debian_source() {
  local work=$2 apt
  echo "Fetching: the sources of $1" >&2
  mkdir -p "$work/lists/partial" "$work/parts"
  find /etc/apt/sources.list* -name '*.list' -exec sed -n 's/^deb /deb-src /p' {} + >"$work/sources.list"
  # shellcheck disable=SC2016 # $G is sed's: an empty line after each file
  find /etc/apt/sources.list* -name '*.sources' -exec sed -s -e 's/^Types:.*/Types: deb-src/' -e '$G' {} + >"$work/parts/all.sources"
  apt=(apt-get -qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/parts"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2 || true # a third party's list may have no sources
  (cd "$work" && "${apt[@]}" source --tar-only "$1") >&2
}

# Debian has no MinGW build of Boost.Program_options.
need_program_options_sources() {
  local sources=$INJECT_CACHE/program-options work
  [[ -e $sources/cmdline.cpp ]] && return 0
  work=$(mktemp -d)
  mkdir -p "$sources"
  fetch_debian_source boost1.81 "$work"
  tar -xf "$work"/boost1.81_*.orig.tar.* -C "$sources" --wildcards '*/libs/program_options/src/*' --transform 's|.*/||'
  rm -rf "$work"
}

# Debian's H2 needs Java 11, though its sources do not. The parts that need other libraries stay as they are.
need_h2_for_java_8() {
  local classes=$INJECT_CACHE/h2-for-java-8 work
  [[ -e $classes/.complete ]] && return 0
  need_debian_packages libh2-java libjts-java libslf4j-java unzip xz-utils
  work=$(mktemp -d)
  fetch_debian_source h2database "$work"
  tar -xf "$work"/h2database_*.orig.tar.* -C "$work"
  unzip -qo /usr/share/java/h2.jar -d "$classes"
  find "$work" -path '*/src/main/org/h2/*.java' | grep -vE 'Lucene|Osgi|Activator|Servlet|DbStarter' >"$work/files"
  javac --release 8 -g -nowarn -encoding UTF-8 -cp /usr/share/java/jts-core.jar:/usr/share/java/slf4j-api.jar -d "$classes" "@$work/files"
  touch "$classes/.complete"
  rm -rf "$work"
}

# build_for_windows [-DSETTING...]. Leaves a Wine server running until the script ends.
build_for_windows() {
  local release
  need_debian_packages g++-mingw-w64-x86-64-posix libz-mingw-w64-dev wine wine64 wine64-preloader googletest xz-utils
  need_program_options_sources
  for release in "${WINDOWS_JDKS[@]}"; do
    need_conda_environment "windows-jdk-$release" --platform win-64 "openjdk=$release"
  done
  start_wine
  build windows "$@" "-DINJECT_PROGRAM_OPTIONS_SOURCES=$INJECT_CACHE/program-options" \
    "-DINJECT_JNI_INCLUDE=$INJECT_CACHE/windows-jdk-17/Library/lib/jvm/include"
}

# A prefix of our own, so that the only Windows processes that --all can see are ours.
start_wine() {
  export WINEPREFIX=$ROOT/build-windows/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;winemenubuilder.exe=d' LC_ALL=C.UTF-8
  unset DISPLAY JAVA_HOME
  mkdir -p "$WINEPREFIX"
  trap 'wineserver --kill' EXIT
  {
    wine reg add 'HKCU\Software\Wine\Drivers' /v Graphics /d null /f
    wineserver --kill
    wineserver --wait
    wineserver --persistent
    wineboot
    # Or the first JVM would start Wine's desktop, which would inherit that JVM's pipes and keep them open.
    wine notepad &
  } </dev/null >/dev/null 2>&1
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
