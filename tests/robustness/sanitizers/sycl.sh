#!/usr/bin/env bash
# DPC++'s device AddressSanitizer on the CPU queue. It must catch a planted overrun, and then pass
# every strategy. Usage: sycl.sh VENV [DTYPE...], where VENV has the compiler's runtime: dpctl 0.21.
set -euo pipefail
cd "$(dirname "$0")/../../.."
venv=$1 folder=$PWD/build/sanitize-address
shift

"$venv/bin/python" -m pip install --quiet --no-deps --upgrade --target "$folder/site" . \
  -C "build-dir=$folder/build" -C cmake.define.ARRAY_SELECT_SANITIZER=address
export LD_LIBRARY_PATH=$venv/lib OCL_ICD_FILENAMES=$venv/lib/libintelocl.so
export PYTHONPATH=$folder/site:tests/support:benchmarks
# The runtime cannot see that SPIR-V is instrumented, so the layer has to be asked for.
# A finding aborts the process.
export UR_ENABLE_LAYERS=UR_LAYER_ASAN
# Without this, a small workspace is a NumPy array. The sanitizer does not know its bounds, and counts
# it as freed if it lies where a device allocation did.
export ARRAY_SELECT_CPU=kernels

"$folder/build/planted" none
if ! { "$folder/build/planted" overrun 2>&1 || true; } | grep "ERROR: DeviceSanitizer"; then
  echo "The sanitizer missed the planted overrun."
  exit 1
fi

# dpctl's header keeps one byte for each module until exit. test_process.py looks for leaks.
export UR_LAYER_ASAN_OPTIONS=detect_leaks:0
echo "${@:-uint8 float16 float32 float64}" |
  xargs -n 1 -P "$(nproc)" "$venv/bin/python" tests/support/workload.py
echo "The sanitizer caught the planted overrun, and found nothing else."
