// host_select encodes a row and selects in the copy. host_bracket reads a long row once, and
// selects among a bracket's candidates; if that fails, radix select reads the row again.

// Selects several ranks in one buffer. Each settled rank partitions it for the later ones.
template <class K> class Selector {
public:
  Selector(K *keys, i64 count) : keys_(keys), count_(count) {}

  K at(i64 rank) {
    i64 begin = 0, end = count_;
    for (int s = 0; s < settled_count_; ++s) {
      if (settled_[s] == rank) return keys_[rank];
      if (settled_[s] < rank) begin = greatest(begin, settled_[s] + 1);
      if (settled_[s] > rank) end = least(end, settled_[s]);
    }
    if (rank == begin) return least_of(keys_ + begin, end - begin);
    select_key(keys_ + begin, end - begin, rank - begin);
    settled_[settled_count_++] = rank;
    return keys_[rank];
  }

  KeyRange settle(i64 rank, bool with_tie) {
    const K key = at(rank);
    return {key, key,
            with_tie ? rank - count_if(keys_, count_, [key](K other) { return other < key; }) : 0};
  }

private:
  K *keys_;
  i64 count_;
  i64 settled_[2 * kMaxTargets];
  int settled_count_ = 0;
};

template <class K> i64 locate(const RowTask<K> &task, K key, i64 tie) {
  const auto count_in = [key](const K *keys, int count) {
    return count_if(keys, count, [key](K other) { return other == key; });
  };
  i64 begin = 0, index = 0;
  if (task.threads > 1) {
    constexpr int kPieces = 256;
    i64 counts[kPieces] = {}, ends[kPieces];
    share_row(task.threads, kPieces, task.row.length, [&](i64 piece, i64 from, i64 to) {
      i64 sum = 0;
      for_each_block(task.row, from, to, [&](const K *keys, i64, int count) {
        return sum += count_in(keys, count), true;
      });
      counts[piece] = sum;
      ends[piece] = to;
    });
    for (int piece = 0; tie >= counts[piece]; tie -= counts[piece++]) begin = ends[piece];
  }
  for_each_block(task.row, begin, task.row.length, [&](const K *keys, i64 first, int count) {
    const i64 here = count_in(keys, count);
    if (tie < here) index = first + place_of(keys, key, tie);
    return (tie -= here) >= 0;
  });
  return index;
}

// `settle(target, rank, with_tie)` gives the key of a rank, and the ties before it if asked.
template <class K, class Real, class Settle>
void reply(const RowTask<K> &task, const Answer<K, Real> &answer, i64 out_step, i64 valid,
           Settle settle) {
  for (int target = 0; target < answer.query.count; ++target) {
    const Position position = answer.query.position(target, valid, task.row.length);
    const i64 out = task.out + target * out_step;
    const auto key_of = [&](i64 rank, bool with_tie) {
      return rank >= valid ? KeyRange{kMaxKey<K>, kMaxKey<K>, rank - valid}
                           : settle(target, rank, with_tie);
    };
    const K key = K(key_of(position.low, false).low);
    if (answer.interpolates()) {
      answer.interpolate(out, key,
                         position.high == position.low ? key : K(key_of(position.high, false).low),
                         position);
    } else {
      answer.pick(out, task.row, key,
                  answer.needs_index(key) ? locate(task, key, key_of(position.low, true).rank) : 0);
    }
  }
}

template <class K> bool counts_valid(const Query &query, const Row<K> &row) {
  return query.method != Method::Rank && row.codec.can_be_missing();
}

template <class K> i64 count_valid(const K *keys, i64 count) {
  return count_if(keys, count, [](K key) { return key != kMaxKey<K>; });
}

template <class K, class Real>
void select_row(const RowTask<K> &task, const Plan &plan, const Answer<K, Real> &answer) {
  const Row<K> &row = task.row;
  K *keys = static_cast<K *>(task.space.work);
  for (i64 first = 0; first < row.length; first += kHostBlock) {
    const int count = int(least<i64>(kHostBlock, row.length - first));
    if (row.stride.is_unit()) prefetch(row.data + first + kHostBlock, count);
    read_keys(row, first, count, keys + first);
  }
  const i64 valid = counts_valid(plan.query, row) ? count_valid(keys, row.length) : row.length;
  Selector<K> selector(keys, row.length);
  reply(task, answer, plan.rows.out_step, valid,
        [&](int, i64 rank, bool with_tie) { return selector.settle(rank, with_tie); });
}

template <class K> KeyRange radix_select(const RowTask<K> &task, KeyRange range) {
  while (!range.is_settled()) {
    const int shift = range.shift(kSelectDigit);
    const K low = K(range.low), span = K(range.high - range.low);
    std::atomic<i64> bins[kSelectBins] = {};
    share_row(task.threads, 4 * task.threads, task.row.length, [&](i64, i64 begin, i64 end) {
      i64 own[kSelectBins + 1] = {};
      for_each_block(task.row, begin, end, [&](const K *keys, i64, int count) {
        for (int i = 0; i < count; ++i)
          ++own[K(keys[i] - low) <= span ? K(keys[i] - low) >> shift : kSelectBins];
        return true;
      });
      for (int b = 0; b < kSelectBins; ++b) bins[b].fetch_add(own[b], std::memory_order_relaxed);
    });
    int bin = 0;
    i64 before = 0;
    while (before + bins[bin] <= range.rank) before += bins[bin++];
    range = range.bin(bin, shift, before);
  }
  return range;
}

// Counts a padded block against a bracket, and appends the keys strictly inside it to `kept`.
template <class K> HWY_INLINE int filter_block(const K *keys, int count, Tally &tally, K *kept) {
  using Signed = std::make_signed_t<K>;
  const Tag<K> d;
  const Tag<Signed> ds;
  const K low = K(tally.low), high = K(tally.high);
  // AVX2 compares only signed integers, so the sign bit is flipped once for both bounds.
  const auto sign = hn::Set(ds, Signed(kSignBit<K>));
  const auto lows = hn::Xor(hn::Set(ds, Signed(low)), sign),
             highs = hn::Xor(hn::Set(ds, Signed(high)), sign);
  const int padded = int(round_up(count, 64));
  i64 below = 0, hits = 0;
#pragma unroll 4
  for (int i = 0; i < padded; i += hn::Lanes(d)) {
    const auto v = hn::Load(d, keys + i);
    const auto flipped = hn::Xor(hn::BitCast(ds, v), sign);
    const auto less = hn::Lt(flipped, lows);
    below += int(hn::CountTrue(ds, less));
    hits += int(hn::CompressStore(
        v, hn::RebindMask(d, hn::ExclusiveNeither(less, hn::Gt(flipped, highs))), d, kept + hits));
  }
  if (high == kMaxKey<K>) hits -= padded - count;
  tally.below += below;
  const i64 at_low = count_if(kept, hits, [low](K key) { return key == low; });
  const i64 at_high = low == high ? 0 : count_if(kept, hits, [high](K key) { return key == high; });
  tally.at_low += at_low;
  tally.at_high += at_high;
  if (at_low + at_high == 0 || at_low + at_high == hits) return int(hits - at_low - at_high);
  int inside = 0;
  for (int i = 0; i < hits; ++i) {
    const K key = kept[inside] = kept[i];
    inside += (key != low) & (key != high);
  }
  return inside;
}

template <class K> void find_brackets(const RowTask<K> &task, const Plan &plan, Tally *tallies) {
  const Sampling sampling = plan.sampling;
  K *sample = static_cast<K *>(task.space.work);
  const Row<K> row = task.row;
  share_row(task.threads, task.threads, sampling.size, [&](i64, i64 begin, i64 end) {
    for (i64 s = begin; s < end; s += sampling.run) {
      const i64 first = sampling.index(s);
      for (int j = 0; j < sampling.run; ++j) sample[s + j] = row.raw(first + j);
    }
  });
  row.codec.encode(sample, sample, int(sampling.size));
  const i64 valid =
      counts_valid(plan.query, row) ? count_valid(sample, sampling.size) : sampling.size;
  Selector<K> selector(sample, sampling.size);
  for (int target = 0; target < plan.query.count; ++target) {
    const Position ranks = sampling.bounds(plan.query, target, valid, row.length);
    // An upper bound among the missing elements would make hits of them all.
    const K top = counts_valid(plan.query, row) ? K(kMaxKey<K> - 1) : kMaxKey<K>;
    const K high = ranks.high < valid ? selector.at(ranks.high) : top;
    tallies[target] = {
        ranks.low < 0 ? K(0) : selector.at(least(ranks.low, valid - 1)), high, 0, 0, 0, 0};
  }
}

template <class K, class Real>
void bracket_row(const RowTask<K> &task, const Plan &plan, const Answer<K, Real> &answer) {
  const int targets = plan.query.count;
  const i64 capacity = plan.sampling.capacity;
  const bool counts = counts_valid(plan.query, task.row);
  K *candidates = static_cast<K *>(task.space.work);
  Tally tallies[kMaxTargets];
  find_brackets(task, plan, tallies);

  i64 valid = counts ? 0 : task.row.length;
  const auto add = [](i64 &total, i64 amount) {
    return std::atomic_ref(total).fetch_add(amount, std::memory_order_relaxed);
  };
  share_row(task.threads, task.threads == 1 ? 1 : 8 * task.threads, task.row.length,
            [&](i64, i64 begin, i64 end) {
              K staged[kMaxTargets][2 * kHostBlock];
              Tally own[kMaxTargets];
              i64 own_valid = 0;
              for (int t = 0; t < targets; ++t)
                own[t] = {tallies[t].low, tallies[t].high, 0, 0, 0, 0};
              const auto flush = [&](int t) {
                const i64 count = std::exchange(own[t].inside, 0),
                          at = add(tallies[t].inside, count);
                if (at + count <= capacity)
                  std::copy_n(staged[t], count, candidates + t * capacity + at);
              };
              for_each_block(task.row, begin, end, [&](const K *keys, i64, int count) {
                if (counts) own_valid += count_valid(keys, count);
                for (int t = 0; t < targets; ++t) {
                  own[t].inside += filter_block(keys, count, own[t], staged[t] + own[t].inside);
                  if (own[t].inside > kHostBlock / 2) flush(t);
                }
                return true;
              });
              add(valid, own_valid);
              for (int t = 0; t < targets; ++t) {
                flush(t);
                add(tallies[t].below, own[t].below);
                add(tallies[t].at_low, own[t].at_low);
                add(tallies[t].at_high, own[t].at_high);
              }
            });

  std::optional<Selector<K>> selectors[kMaxTargets];
  const auto settle = [&](int t, i64 rank, bool with_tie) {
    const KeyRange range = tallies[t].range_of(rank, kMaxKey<K>);
    if (!tallies[t].is_inside(rank) || tallies[t].inside > capacity)
      return radix_select(task, range);
    if (!selectors[t]) selectors[t].emplace(candidates + t * capacity, tallies[t].inside);
    return selectors[t]->settle(range.rank, with_tie);
  };
  reply(task, answer, plan.rows.out_step, valid, settle);
}

template <class K> void run_select(const Plan &plan, const Buffers &buffers) {
  with_answer<K>(plan, buffers, [&](const auto &answer) {
    for_each_row<K>(plan, buffers, [&](const RowTask<K> &task) {
      if (plan.strategy == Strategy::host_bracket) {
        bracket_row(task, plan, answer);
      } else {
        select_row(task, plan, answer);
      }
    });
  });
}
