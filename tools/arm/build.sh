#!/usr/bin/env bash
# Makes an environment in build/arm/venv whose Python is Debian's for 64-bit ARM, run by qemu, and
# cross-compiles the host build into it. BUILDER has this machine's CMake, Ninja and patchelf.
# Usage: build.sh VENV BUILDER
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=$1 builder=$2 folder=$PWD/build/arm
export QEMU_LD_PREFIX=$folder/root
python=$folder/venv/bin/python

for tool in mmdebstrap qemu-aarch64 aarch64-linux-gnu-g++; do
  if ! command -v $tool > /dev/null; then
    echo "This needs $tool. Run: apt-get install mmdebstrap qemu-user g++-aarch64-linux-gnu" >&2
    exit 1
  fi
done

install() {
  "$venv/bin/python" -m pip install --quiet --upgrade --no-compile --only-binary=:all: --python-version=3.11 \
    --platform=linux_aarch64 --platform=manylinux2014_aarch64 --platform=manylinux_2_28_aarch64 \
    --target "$folder/venv/lib/python3.11/site-packages" "$@"
}

if [ ! -x "$python" ]; then
  rm -rf "$folder"
  mkdir -p "$folder/venv/bin"
  mmdebstrap --quiet --variant=extract --architectures=arm64 \
    --include=python3,libpython3-dev,libtbb-dev bookworm "$QEMU_LD_PREFIX"
  install --group test-tools build platformdirs pybind11 py-rattler scikit-build-core
  echo "home = $QEMU_LD_PREFIX/usr/bin" > "$folder/venv/pyvenv.cfg"
  # Python takes this script for its executable, so its child processes run under qemu too.
  printf '#!/bin/sh\nexec qemu-aarch64 -cpu neoverse-n1 -L "%s" -0 "$0" "%s" "$@"\n' \
    "$QEMU_LD_PREFIX" "$QEMU_LD_PREFIX/usr/bin/python3" > "$python"
  chmod +x "$python"
fi

rm -rf "$folder/wheel"
ARRAY_SELECT_BACKENDS= PATH=$builder/bin:$PATH "$python" -m build --wheel --no-isolation --skip-dependency-check \
  -C build-dir="$folder/objects" -C cmake.toolchain-file=tools/arm/toolchain.cmake --outdir "$folder/wheel"
install --no-deps "$folder"/wheel/*.whl
