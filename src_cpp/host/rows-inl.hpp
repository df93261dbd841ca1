// Hands rows to the strategies that take one at a time. Strided rows are gathered a few neighbours
// at a time, so that each cache line is fetched once, and results are scattered the same way.

template <class K> struct RowTask {
  Row<K> row;
  Output<K> output; // for an ordering, this row's results, contiguous
  i64 out;          // for a selection, the offset of its first result
  const HostSpace &space;
  int threads; // that share this row
};

template <class K, class Work>
void for_each_row(const Plan &plan, const Buffers &buffers, Work work) {
  const Input<K> input = input_of<K>(plan, buffers);
  const Rows &rows = plan.rows;
  const HostSpaces spaces(plan, buffers.workspace);
  const bool staged = plan.operation != Operation::select && rows.out_step != 1;
  const i64 panel = greatest<i64>(plan.panel, 1), index_bytes = plan.wide_indices ? 8 : 4;

  share(plan.split ? 1 : plan.threads, ceil_div(rows.count, panel), [&](int worker, i64 task) {
    const HostSpace space = spaces[worker];
    const i64 first = task * panel;
    const int count = int(least(panel, rows.count - first));
    K *gathered = static_cast<K *>(space.panel);
    K *values = static_cast<K *>(staged ? space.panel_values : buffers.values);
    char *indices = static_cast<char *>(staged ? space.panel_indices : buffers.indices);
    if (plan.panel) gather_rows(input, first, count, gathered, {1, rows.length});

    for (int r = 0; r < count; ++r) {
      const Origin at = rows.origin(first + r);
      const i64 out = staged ? r * plan.count : at.out;
      work(RowTask<K>{plan.panel ? Row<K>{gathered + r * rows.length, rows.length, {}, input.codec}
                                 : input.row(at),
                      {plan.values ? values + out : nullptr,
                       {plan.indices ? indices + out * index_bytes : nullptr, plan.wide_indices}},
                      at.out,
                      space,
                      plan.split ? plan.threads : 1});
    }

    const auto scatter = [&]<class T>(const T *from, void *to) {
      scatter_rows(rows, first, count, from, {1, plan.count}, plan.count, static_cast<T *>(to));
    };
    if (staged && plan.values) scatter(values, buffers.values);
    if (staged && plan.indices && plan.wide_indices)
      scatter(reinterpret_cast<u64 *>(indices), buffers.indices);
    if (staged && plan.indices && !plan.wide_indices)
      scatter(reinterpret_cast<u32 *>(indices), buffers.indices);
  });
}

// Calls work(piece, begin, end) for up to `pieces` stretches that make up the row.
template <class Work> void share_row(int threads, i64 pieces, i64 length, const Work &work) {
  const i64 step = round_up(ceil_div(length, pieces), kHostBlock);
  share(threads, ceil_div(length, step),
        [&](int, i64 piece) { work(piece, piece * step, least((piece + 1) * step, length)); });
}
