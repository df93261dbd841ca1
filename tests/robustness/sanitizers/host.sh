#!/usr/bin/env bash
# GCC's AddressSanitizer and UBSan on the host module. Each must catch a planted fault, and then
# pass every strategy. Usage: host.sh VENV
set -euo pipefail
cd "$(dirname "$0")/../../.."
venv=$1 folder=$PWD/build/sanitize-host

CXX=g++ "$venv/bin/python" -m pip install --quiet --no-deps --upgrade --target "$folder/site" . \
  -C "build-dir=$folder/build" -C install.strip=false -C cmake.define.ARRAY_SELECT_BACKENDS=host \
  -C cmake.define.ARRAY_SELECT_HOST_SANITIZERS=address,undefined

# Python is not instrumented, so the runtime is preloaded, with the C++ library that it intercepts.
# Python frees little at exit; test_process.py looks for leaks. A finding ends the process.
sanitized() {
  LD_PRELOAD="$(g++ -print-file-name=libasan.so) $(g++ -print-file-name=libstdc++.so)" \
    LD_LIBRARY_PATH=$venv/lib PYTHONPATH=$folder/site:tests/support:benchmarks PYTHONSAFEPATH=1 \
    ASAN_OPTIONS=detect_leaks=0 UBSAN_OPTIONS=print_stacktrace=1 "$venv/bin/python" "$@"
}

catches() {
  if ! { sanitized tests/robustness/sanitizers/planted.py "$1" 2>&1 || true; } | grep "$2"; then
    echo "The sanitizers missed the planted $1."
    exit 1
  fi
}

sanitized tests/robustness/sanitizers/planted.py none
catches overrun "ERROR: AddressSanitizer: heap-buffer-overflow"
catches misalignment "runtime error: .* misaligned address"

sanitized tests/support/workload.py uint8 float16 float32 float64
sanitized -m pytest --quiet --capture=sys -m "not sycl" tests/robustness/test_overwritten.py \
  tests/engine/test_native_replay.py tests/engine/test_replay.py tests/engine/test_families.py \
  tests/algorithms/select/test_host_shortcuts.py tests/algorithms/sort/test_adaptive_sort.py
echo "The sanitizers caught the planted overrun and misalignment, and found nothing else."
