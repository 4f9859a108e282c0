#!/usr/bin/env bash
# Builds for Arm64 and tests that in QEMU. Then tests the usual build on the oldest x86-64 that QEMU has.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD/build/arm64/root
if [[ ! -d $root ]]; then
  rm -rf "$root.partial"
  mkdir -p build/arm64
  libraries=$(scripts/setup.sh --list build | grep -oE '[^ ]+-dev' | paste -sd,)
  mmdebstrap --quiet --variant=extract --architectures=arm64 --include="$libraries,libstdc++-12-dev" bookworm - |
    tar --extract --one-top-level="$root.partial" --exclude=./dev
  # An absolute link would lead to this machine's own files.
  find "$root.partial/usr/lib" -lname '/*' -exec sh -c 'ln -sfn "$0$(readlink "$1")" "$1"' "$root" {} \;
  mv "$root.partial" "$root"
fi
[[ -f build/arm64/build.ninja ]] || cmake --preset arm64
cmake --build --preset arm64 --target assay_cli unit_tests toy_engine
cmake --build --preset release --target unit_tests

# Takes a build's folder, and then the emulator's command.
test_in() {
  local build=$1
  shift
  "$@" "$build/bin/unit_tests" --gtest_brief=1
  mkdir -p "$build/emulated"
  for program in assay toy_engine; do
    printf '#!/bin/sh\nexec %s "$@"\n' "$* $PWD/$build/bin/$program" >"$build/emulated/$program"
    chmod +x "$build/emulated/$program"
  done
  ASSAY=$build/emulated/assay build/tools/bin/python -m pytest -n auto tests/emulated
}
test_in build/arm64 qemu-aarch64 -L "$root"
test_in build qemu-x86_64 -cpu qemu64
