#!/usr/bin/env bash
# DPC++'s device sanitizers on the CPU queue. Each must catch a planted fault, and then pass every
# strategy. Usage: sycl.sh VENV [SANITIZER]
set -euo pipefail
cd "$(dirname "$0")/../.."
venv=$1 sanitizer=${2:-address}
if [ "$sanitizer" = address ]; then fault=overrun layer=UR_LAYER_ASAN; else fault=race layer=UR_LAYER_TSAN; fi
folder=$PWD/build/sanitize-$sanitizer

"$venv/bin/python" -m pip install --quiet --no-deps --upgrade --target "$folder/site" . \
  -C "build-dir=$folder/build" -C "cmake.define.ARRAY_SELECT_SANITIZER=$sanitizer"
export LD_LIBRARY_PATH=$venv/lib OCL_ICD_FILENAMES=$venv/lib/libintelocl.so PYTHONPATH=$folder/site:tests:benchmarks

"$folder/build/planted" none
if ! { "$folder/build/planted" "$fault" 2>&1 || true; } | grep "ERROR: DeviceSanitizer" > /dev/null; then
  echo "$sanitizer missed the planted $fault"
  exit 1
fi

# dpctl starts the runtime before our module is loaded, so the layer has to be asked for.
export UR_ENABLE_LAYERS=$layer
echo uint8 float16 float32 float64 |
  xargs -n 1 -P "$(nproc)" "$venv/bin/python" tests/sanitizers/workload.py 2>&1 | tee "$folder/log"
if grep -q "ERROR: DeviceSanitizer" "$folder/log"; then exit 1; fi
echo "$sanitizer: caught the planted $fault, and found nothing else"
