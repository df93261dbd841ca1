// One pass of a radix select whose row is spread over many arrays: the caller adds up the counts.
//
// For each row and each of `count` prefixes, of `constant` bits, this counts the next digit of the
// keys that start with the prefix. Prefixes and counts are dense, in the order of the rows.

template <class K> void run_digit_counts(const Plan &plan, const Buffers &buffers) {
  constexpr int kDigit = least(16, kBits<K>);
  const Input<K> input = input_of<K>(plan, buffers);
  const int known = int(plan.constant), shift = kBits<K> - known - kDigit;
  const K mask = known == 0 ? K(0) : K(kMaxKey<K> << (shift + kDigit));
  share(plan.threads, plan.rows.count, [&](int, i64 row) {
    const Origin at = plan.rows.origin(row);
    const u64 *prefixes = static_cast<const u64 *>(buffers.other) + at.out * plan.count;
    // The bin after the digits counts the missing elements.
    constexpr i64 kBins = (1 << kDigit) + 1;
    i64 *counts = static_cast<i64 *>(buffers.values) + at.out * plan.count * kBins;
    std::fill_n(counts, plan.count * kBins, 0);
    for_each_block(input.row(at), 0, plan.rows.length, [&](const K *keys, i64, int count) {
      const i64 missing = input.codec.can_be_missing() ? count - count_valid(keys, count) : 0;
      for (i64 p = 0; p < plan.count; ++p) {
        const K prefix = K(prefixes[p]);
        i64 *bins = counts + p * kBins;
        bins[kBins - 1] += missing;
        for (int i = 0; i < count; ++i) {
          if ((keys[i] & mask) == prefix) ++bins[keys[i] >> shift & ((1 << kDigit) - 1)];
        }
      }
      return true;
    });
  });
}
