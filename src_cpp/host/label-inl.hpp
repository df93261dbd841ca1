// partition's labels, as kernels/elementwise.hpp defines them, a block at a time. Each pivot adds
// one to its own label, and two to those of the elements after it in the stable order.

template <class K> void run_label(const Plan &plan, const Buffers &buffers) {
  constexpr i64 kPiece = 16 * kHostBlock;
  const Input<K> input = input_of<K>(plan, buffers);
  const i64 length = plan.rows.length, pieces = ceil_div(length, kPiece);
  share(plan.threads, plan.rows.count * pieces, [&](int, i64 task) {
    const Origin at = plan.rows.origin(task / pieces);
    const Row<K> row = input.row(at);
    const i64 *pivots = static_cast<const i64 *>(buffers.other) + at.out / length * plan.count;
    const i64 begin = task % pieces * kPiece;
    for_each_block(row, begin, least(begin + kPiece, length),
                   [&](const K *keys, i64 first, int count) {
                     K labels[kHostBlock] = {};
                     for (i64 p = 0; p < plan.count; ++p) {
                       const K pivot = row.key(pivots[p]);
                       const int early = int(clamped<i64>(pivots[p] - first, 0, count));
                       for (int i = 0; i < early; ++i) labels[i] += 2 * (keys[i] > pivot);
                       for (int i = early; i < count; ++i) labels[i] += 2 * (keys[i] >= pivot);
                       if (first + early == pivots[p] && early < count) --labels[early];
                     }
                     std::copy_n(labels, count, static_cast<u8 *>(buffers.values) + at.out + first);
                     return true;
                   });
  });
}
