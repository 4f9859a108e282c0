#!/usr/bin/env bash
# Installs what is missing from the named groups: build, demo, bench, packages, test, python, emulated, interop, hta.
# With --list, only names the packages of one group.
set -euo pipefail
cd "$(dirname "$0")/.."

declare -A packages=(
  [build]="ca-certificates cmake g++ ninja-build pkgconf libabsl-dev libarchive-dev libcli11-dev libdw-dev libedit-dev
           libfmt-dev libgtest-dev libiberty-dev libisal-dev libopencsd-dev libprotozero-dev libsimdjson-dev
           libtbb-dev libtraceevent-dev libutf8proc-dev libutfcpp-dev libxxhash-dev libzstd-dev nlohmann-json3-dev
           libboost-dev libbrotli-dev libcpp-httplib-dev libpng-dev libsnappy-dev libtomlplusplus-dev
           libacl1-dev libbz2-dev liblz4-dev liblzma-dev libxml2-dev nettle-dev zlib1g-dev" # These for libarchive.a.
  [demo]="clang-16"
  [bench]="apitrace libgl-dev isal libdeflate-tools linux-perf python3 time"
  [test]="chromium clang-format-16 clang-tidy-16 fonts-inter mypy python3-pytest python3-pytest-xdist
          golang-go protobuf-compiler python3-protobuf libclang-rt-16-dev rustfmt-web shellcheck zstd
          apitrace-tracers gfxreconstruct glslang-tools libegl-dev libegl-mesa0 libgl1-mesa-dri libgles-dev libvulkan-dev
          mesa-vulkan-drivers fish jq man-db zsh"
  [packages]="dpkg-dev file"
  [python]="python3-dev python3-venv"
  [emulated]="g++-aarch64-linux-gnu mmdebstrap qemu-user"
  [interop]="cargo-web rust-web-clippy"
  [hta]="python3-venv"
)
hta_version=0.5.0

if [[ $1 == --list ]]; then
  echo "${packages[$2]}"
  exit
fi

if ! command -v dpkg-query >/dev/null; then
  echo "This is not Debian, so nothing is installed. $0 lists what Assay needs." >&2
  exit 0
fi

[[ $(dpkg --print-architecture) != amd64 ]] || packages[build]+=" libipt-dev"

missing=()
for group in "$@"; do
  for package in ${packages[$group]}; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
done
# npm fetches DuckDB and builds the viewer. Debian's conflicts with other builds of Node.js, so any npm will do.
command -v npm >/dev/null || missing+=(npm)

if ((${#missing[@]} > 0)); then
  echo "Installing ${missing[*]}"
  as_root=()
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
fi

# These come from PyPI, as Debian 12 has most of them not at all. The environment sees Debian's pytest too.
if [[ " $* " == *" python "* ]] && ! cmp -s scripts/requirements.txt build/tools/requirements.txt; then
  /usr/bin/python3 -m venv --system-site-packages build/tools
  build/tools/bin/pip install --quiet --requirement scripts/requirements.txt
  cp scripts/requirements.txt build/tools
fi

# A peer for the benchmark. It fails on pandas 3.
if [[ " $* " == *" hta "* && ! -e build/hta/$hta_version ]]; then
  /usr/bin/python3 -m venv build/hta
  build/hta/bin/pip install --quiet "HolisticTraceAnalysis==$hta_version" 'pandas<3'
  touch "build/hta/$hta_version"
fi
