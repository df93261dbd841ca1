#!/usr/bin/env bash
# Each tool of compute-sanitizer must catch a planted fault, and then pass every strategy.
set -euo pipefail
cd "$(dirname "$0")/../../.."
mkdir -p build
nvcc -std=c++20 --expt-relaxed-constexpr -arch=native -Isrc_cpp -DSEL_POLICY=nvidia tests/robustness/sanitizers/planted.cu -o build/planted
export PYTHONPATH=tests/support:benchmarks${PYTHONPATH:+:$PYTHONPATH}
export PYTORCH_NO_CUDA_MEMORY_CACHING=1 # so that every array has bounds of its own, and starts unwritten

check() {
  local sanitize=(compute-sanitizer --tool "$1" --error-exitcode 9)
  "${sanitize[@]}" build/planted none > /dev/null
  if "${sanitize[@]}" build/planted "$2" > /dev/null; then
    echo "$1 missed the planted fault"
    return 1
  fi
  "${sanitize[@]}" "${PYTHON:-python3}" tests/support/workload.py uint8 float16 float32 float64
  echo "$1: caught the planted $2, and found nothing else"
}

jobs=()
for pair in "memcheck overrun" "racecheck race" "synccheck barrier" "initcheck uninitialised"; do
  check $pair &
  jobs+=($!)
done
status=0
for job in "${jobs[@]}"; do wait "$job" || status=1; done
exit $status
