#!/usr/bin/env bash
# Installs a wheel into fresh environments, away from the checkout: with NumPy alone, and with each
# extra for dpctl. Each runs the README's example and checks every device that it has, with no
# compiler on the path and no variable set.
set -euo pipefail
wheel=$(realpath "$1")
readme=$(realpath "$(dirname "$0")/../../README.md")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
sed 's/^```.*//' "$readme" > example.txt

if (($(stat --format=%s "$wheel") >= 100000000)); then
  echo "The wheel is over PyPI's limit of 100 MB." >&2
  exit 1
fi

# Usage: check EXTRA EXPECTED, where EXPECTED is what `python -m array_select` must say about SYCL.
check() {
  "${PYTHON:-python3}" -m venv --clear venv
  venv/bin/python -m pip install --quiet --only-binary=:all: "$wheel$1"
  env -i venv/bin/python -W error -m array_select | tee report.txt
  grep --quiet "$2" report.txt
  grep --quiet "CUDA back end: built" report.txt
  env -i venv/bin/python -W error -m doctest example.txt
  env -i venv/bin/python -m array_select --check --dtypes float32 --no-timing
}

check "" "dpctl is not installed"
check "[dpctl]" opencl:cpu
check "[dpnp]" opencl:cpu
echo "The wheel works with NumPy alone, and with each extra."
