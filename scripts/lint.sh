#!/usr/bin/env bash
# Runs the formatters and linters on all code, and the type checkers on source. With --fix, formats instead.
set -euo pipefail
cd "$(dirname "$0")/.."

mapfile -t cpp < <(find bench capture examples include python src tests -name '*.cc' -o -name '*.h')
ruff=build/tools/bin/ruff
rustfmt=(/usr/bin/rustfmt --edition 2024 tests/interop/src/main.rs)
node_tools=viewer/node_modules/.bin # Debian's eslint cannot read TypeScript.
eslint=("$node_tools/eslint" --config viewer/eslint.config.js src viewer)
prettier=("$node_tools/prettier" --log-level warn --print-width 120 viewer 'src/**/*.js')

if [[ ${1:-} == --fix ]]; then
  clang-format-16 -i "${cpp[@]}"
  $ruff format --quiet .
  $ruff check --quiet --fix .
  "${eslint[@]}" --fix
  "${prettier[@]}" --write
  "${rustfmt[@]}"
  exit
fi

step() {
  echo "lint: $1"
  "$@"
}

step clang-format-16 --dry-run --Werror "${cpp[@]}"
step $ruff format --quiet --check .
step $ruff check --quiet .
step /usr/bin/python3 -m mypy
step "${prettier[@]}" --check
step "${eslint[@]}" --max-warnings 0
step $node_tools/tsc
step "${rustfmt[@]}" --check
step shellcheck scripts/*.sh .ci/run
cmake --preset lint >/dev/null
step run-clang-tidy-16 -quiet -p build/lint -j "$(nproc)"
