#!/usr/bin/env bash
# Installs a wheel into a fresh environment, away from the checkout, and runs the README's example
# with no compiler on the path and no variable set.
set -euo pipefail
wheel=$(realpath "$1")
readme=$(realpath "$(dirname "$0")/../../README.md")
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
"${PYTHON:-python3}" -m venv "$folder/venv"
cd "$folder"
venv/bin/python -m pip install --quiet --only-binary=:all: "$wheel"
sed 's/^```.*//' "$readme" > example.txt
env -i venv/bin/python -W error -m array_select | tee report.txt
grep --quiet --regexp opencl:cpu --regexp "SYCL back end: not built" report.txt
env -i venv/bin/python -W error -m doctest example.txt
echo "The wheel runs the README's example."
