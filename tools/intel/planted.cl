// Kernels with one fault each, for planted.py. Each takes 64 items in one group, and 64 integers.

// IGC miscompiles this one; see docs/intel-compiler-fault.md. It should add 1 to each element, and
// again to one that was `wanted`.
kernel void loop(global volatile int *data, int wanted) {
  size_t i = get_global_id(0);
  int value;
  do {
    value = data[i];
    data[i] = value + 1;
  } while (value == wanted);
}

// With `faulty` at 0, each of the others reverses the elements.

kernel void overrun(global int *data, int faulty) {
  size_t i = get_global_id(0);
  int value = data[63 - i];
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[i + faulty] = value;
}

kernel void race(global int *data, int faulty) {
  local int slots[64];
  size_t i = get_global_id(0);
  slots[i] = data[i];
  if (!faulty) barrier(CLK_LOCAL_MEM_FENCE);
  data[i] = slots[63 - i];
}

kernel void missed_barrier(global int *data, int faulty) {
  size_t i = get_global_id(0);
  int value = data[63 - i];
  if (faulty && i >= 32) return;
  barrier(CLK_GLOBAL_MEM_FENCE);
  data[i] = value;
}
