// host_lanes: many short rows side by side, one in each SIMD lane, through a sorting network.
// A tile holds element i of row w at [i * pitch + w]: a leading axis has that layout already.

// Sorts `count` lanes of `length` elements, a multiple of 8. Blocks of 8 are sorted in registers;
// then Batcher's network runs over the blocks, with a merge of two blocks as its comparator.
template <class T> void sort_lanes(T *tile, int length, int count) {
  constexpr int kPitch = lane_pitch(sizeof(T)), kStrip = 64 / sizeof(T);
  const Tag<T> d;
  using Vector = hn::Vec<Tag<T>>;
  const auto order = [](Vector &a, Vector &b) {
    const Vector lesser = hn::Min(a, b);
    b = hn::Max(a, b);
    a = lesser;
  };
  const auto load = [&](Vector *v, const T *block) {
#pragma unroll
    for (int i = 0; i < 8; ++i) v[i] = hn::Load(d, block + i * kPitch);
  };
  const auto store = [&](const Vector *v, T *block) {
#pragma unroll
    for (int i = 0; i < 8; ++i) hn::Store(v[i], d, block + i * kPitch);
  };
  const int blocks = length / 8;
  // A strip is one cache line wide, so that it stays in L1 through the whole network.
  for (int strip = 0; strip < count; strip += kStrip) {
    const int end = least(strip + kStrip, count);
    for (int b = 0; b < blocks; ++b) {
      for (int w = strip; w < end; w += hn::Lanes(d)) {
        Vector v[8];
        load(v, tile + b * 8 * kPitch + w);
        sort_network<0, 8>(v, order);
        store(v, tile + b * 8 * kPitch + w);
      }
    }
    for (int run = 1; run < blocks; run *= 2) {
      for (int gap = run; gap > 0; gap /= 2) {
        for (int first = gap & (run - 1); first + gap < blocks; first += 2 * gap) {
          if ((first ^ (first + gap)) >= 2 * run) continue; // the two lie in different merges
          for (int b = first; b < least(first + gap, blocks - gap); ++b) {
            for (int w = strip; w < end; w += hn::Lanes(d)) {
              Vector v[16];
              T *low = tile + b * 8 * kPitch + w, *high = low + gap * 8 * kPitch;
              load(v, low);
              load(v + 8, high);
              merge_network<0, 16>(v, order);
              store(v, low);
              store(v + 8, high);
            }
          }
        }
      }
    }
  }
}

template <class K> class Lanes {
public:
  Lanes(const Plan &plan, const Buffers &buffers, const HostSpace &space,
        const LanePosition *positions, i64 first)
      : plan_(plan), buffers_(buffers), input_(input_of<K>(plan, buffers)), first_(first),
        count_(int(least<i64>(kHostLanes, plan.rows.count - first))),
        length_(int(plan.rows.length)), keys_(static_cast<K *>(space.work)),
        entries_(static_cast<Packed *>(space.entries)), positions_(positions) {}

  void run() {
    load();
    if (plan_.operation == Operation::select) {
      sort(has_entries(), length_);
      with_answer<K>(plan_, buffers_, [&](const auto &answer) { select(answer); });
    } else if (plan_.indices) {
      sort(true, int(plan_.count));
      store_entries();
    } else {
      sort(false, length_);
      store_values();
    }
  }

private:
  // A key over a 16-bit index. A 32-bit key goes in the mantissa of a double, which orders like
  // the integer and, unlike it, has a minimum instruction before AVX-512.
  using Packed = std::conditional_t<sizeof(K) <= 2, u32, u64>;
  using Sorted = std::conditional_t<sizeof(K) <= 2, u32, double>;
  static constexpr int kKeyBits = sizeof(K) <= 2 ? 16 : 32;
  static constexpr bool kPacks = sizeof(K) <= 4;
  static constexpr Packed kExponent = sizeof(K) <= 2 ? 0 : Packed(u64(1) << 62);
  static constexpr int kPitch = lane_pitch(sizeof(K)), kEntryPitch = lane_pitch(sizeof(Packed));
  static constexpr std::integral_constant<int, kHostLanes> kAll{};

  // Lanes past `count_` hold whatever was there; nothing reads their results.
  void load() {
    const Rows &rows = plan_.rows;
    const bool adjacent =
        rows.batch[0].in == 1 && first_ % rows.batch[0].size + kHostLanes <= rows.batch[0].size;
    const bool needs_bits = !plan_.query.interpolates() && plan_.values;
    const K *origin = input_.data + rows.origin(first_).in;
    if (!adjacent) gather_rows(input_, first_, count_, keys_, {kPitch, 1});
    const bool dense = rows.stride.is_unit() && rows.batch[0].in == length_;
    for (int i = 0; i < length_; ++i) {
      const K *raw = adjacent ? origin + rows.stride(i) : keys_ + i * kPitch;
      if (adjacent) {
        // Lines a power of two apart evict each other from L1, so the far prefetch stops short of
        // it, and a near one fetches only the next few lines.
        const int near = i + 4;
        prefetch<1>(raw + 2 * kHostLanes, kHostLanes);
        prefetch(origin + (near < length_ ? rows.stride(near)
                                          : rows.stride(near - length_) + kHostLanes),
                 kHostLanes);
      }
      if (dense) prefetch(origin + (length_ + i) * kHostLanes, kHostLanes);
      if (needs_bits)
        lossy_ |= count_ == kHostLanes ? is_lossy(input_.codec, raw, kHostLanes)
                                       : is_lossy(input_.codec, raw, count_);
      K keys[kHostLanes];
      input_.codec.encode(raw, keys, kAll);
      std::memcpy(keys_ + i * kPitch, keys, sizeof keys);
    }
  }

  // Leaves the first `kept` keys of each lane in order.
  void sort(bool with_indices, int kept) {
    const int padded = int(round_up(length_, 8));
    if (!with_indices) {
      std::fill(keys_ + length_ * kPitch, keys_ + padded * kPitch, kMaxKey<K>);
      return sort_lanes(keys_, padded, count_);
    }
    K unsorted[kPacks ? 1 : kHostRankedLength * kPitch];
    if constexpr (kPacks) {
      fill_entries(padded, [&](int i, int w) {
        return Packed(i < length_ ? keys_[i * kPitch + w] : kMaxKey<K>) << 16 | Packed(i);
      });
    } else {
      std::copy_n(keys_, length_ * kPitch, unsorted);
      place_by_rank();
    }
    if (plan_.by_index) {
      // Index over key, for the kept entries alone.
      fill_entries(int(round_up(kept, 8)), [&](int i, int w) {
        const Packed entry = entries_[i * kEntryPitch + w];
        return Packed(i < kept ? u16(entry) : 0xffff) << kKeyBits | K(entry >> 16);
      });
    }
    if (plan_.values) {
      const int shift = plan_.by_index ? 0 : 16;
      for (int i = 0; i < kept; ++i) {
        for (int w = 0; w < kHostLanes; ++w) {
          keys_[i * kPitch + w] = kPacks ? K(entries_[i * kEntryPitch + w] >> shift)
                                         : unsorted[index_at(i, w) * kPitch + w];
        }
      }
    }
  }

  bool has_entries() const { return plan_.indices && (kPacks || length_ <= kHostRankedLength); }

  // A 64-bit key leaves no room for an index, so its rank stands in for it.
  void place_by_rank() {
    using Signed = std::make_signed_t<K>; // AVX2 compares only these
    const int length = length_;
    for (int at = 0; at < length * kPitch; ++at) keys_[at] ^= kSignBit<K>;
    const Signed *keys = reinterpret_cast<const Signed *>(keys_);
    constexpr int kStrip = 16;
    for (int strip = 0; strip < kHostLanes; strip += kStrip) {
      for (int i = 0; i < length; ++i) {
        const Signed *own = keys + i * kPitch + strip;
        Signed ranks[kStrip];
        std::fill_n(ranks, kStrip, i);
        for (int j = 0; j < i; ++j) {
          for (int w = 0; w < kStrip; ++w) ranks[w] -= keys[j * kPitch + strip + w] > own[w];
        }
        for (int j = i + 1; j < length; ++j) {
          for (int w = 0; w < kStrip; ++w) ranks[w] += keys[j * kPitch + strip + w] < own[w];
        }
        for (int w = 0; w < kStrip; ++w)
          entries_[ranks[w] * kEntryPitch + strip + w] = ranks[w] << 16 | i;
      }
    }
  }

  template <class Make> HWY_INLINE void fill_entries(int length, Make make) {
    for (int i = 0; i < length; ++i) {
      Packed line[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) line[w] = kExponent | make(i, w);
      std::memcpy(entries_ + i * kEntryPitch, line, sizeof line);
    }
    sort_lanes(reinterpret_cast<Sorted *>(entries_), length, count_);
  }

  i64 index_at(int i, int w) const {
    return u16(entries_[i * kEntryPitch + w] >> (plan_.by_index ? kKeyBits : 0));
  }

  void decode(int kept) {
    for (int i = 0; i < kept; ++i)
      decode_keys(input_.codec, keys_ + i * kPitch, keys_ + i * kPitch, kHostLanes);
  }

  void store_values() {
    decode(length_);
    for (int w = 0; lossy_ && w < count_; ++w)
      restore_shared(input_.row(first_ + w), keys_ + w, kPitch);
    scatter_rows(plan_.rows, first_, count_, keys_, {kPitch, 1}, length_,
                 static_cast<K *>(buffers_.values));
  }

  void store_entries() {
    const int kept = int(plan_.count);
    if (plan_.values) {
      decode(kept);
      for (int w = 0; lossy_ && w < count_; ++w) {
        const Row<K> row = input_.row(first_ + w);
        for (int i = 0; i < kept; ++i) keys_[i * kPitch + w] = row.raw(index_at(i, w));
      }
      scatter_rows(plan_.rows, first_, count_, keys_, {kPitch, 1}, kept,
                   static_cast<K *>(buffers_.values));
    }
    if (plan_.wide_indices) {
      store_indices(static_cast<u64 *>(buffers_.indices), kept);
    } else {
      store_indices(static_cast<u32 *>(buffers_.indices), kept);
    }
  }

  template <class I> void store_indices(I *indices, int kept) const {
    constexpr int kLines = 32, kIndexPitch = lane_pitch(sizeof(I));
    alignas(64) I lines[kLines * kIndexPitch];
    for (int first = 0; first < kept; first += kLines) {
      const int count = least(kLines, kept - first);
      for (int i = 0; i < count; ++i) {
        for (int w = 0; w < kHostLanes; ++w) lines[i * kIndexPitch + w] = I(index_at(first + i, w));
      }
      scatter_rows(plan_.rows, first_, count_, lines, {kIndexPitch, 1}, count,
                   indices + first * plan_.rows.out_step);
    }
  }

  template <class Real> void select(const Answer<K, Real> &answer) const {
    using Count = std::conditional_t<sizeof(K) == 1, u16, K>;
    Count valid[kHostLanes];
    std::fill_n(valid, kHostLanes, Count(length_));
    if (answer.query.method != Method::Rank && answer.codec.can_be_missing()) {
      for (int i = 0; i < length_; ++i) {
        for (int w = 0; w < kHostLanes; ++w) valid[w] -= keys_[i * kPitch + w] == kMaxKey<K>;
      }
    }
    for (int target = 0; target < answer.query.count; ++target) {
      const LanePosition *positions = positions_ + target * (length_ + 1);
      if (!answer.interpolates() && !lossy_ && has_entries() == plan_.indices) {
        pick_all(positions, valid, target * plan_.rows.out_step);
        continue;
      }
      for_each_stretch(plan_.rows, first_, count_, [&](int done, int count, Origin at) {
        at.out += target * plan_.rows.out_step;
        if (answer.interpolates()) {
          interpolate(answer, positions, valid + done, done, count, at.out);
        } else {
          for (int w = 0; w < count; ++w) {
            const Origin own{at.in + w * plan_.rows.batch[0].in,
                             at.out + w * plan_.rows.batch[0].out};
            pick(answer, positions[valid[done + w]].low, done + w, own);
          }
        }
      });
    }
  }

  // For when the tile has all that the results need.
  template <class Count>
  void pick_all(const LanePosition *positions, const Count *valid, i64 out) const {
    const auto store = [&]<class T>(void *results, const T *line) {
      scatter_rows(plan_.rows, first_, count_, line, {0, 1}, 1, static_cast<T *>(results) + out);
    };
    K values[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) values[w] = keys_[positions[valid[w]].low * kPitch + w];
    decode_keys(input_.codec, values, values, kHostLanes);
    store(buffers_.values, values);
    if (!plan_.indices) return;
    u32 narrow[kHostLanes];
    u64 wide[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w)
      wide[w] = narrow[w] = u16(entries_[positions[valid[w]].low * kEntryPitch + w]);
    plan_.wide_indices ? store(buffers_.indices, wide) : store(buffers_.indices, narrow);
  }

  // First the keys are gathered, so that the arithmetic is a loop of its own, which vectorises.
  template <class Real, class Count>
  HWY_INLINE void interpolate(const Answer<K, Real> &shared, const LanePosition *positions,
                              const Count *valid, int lane, int count, i64 out) const {
    K low[kHostLanes], high[kHostLanes];
    Real weights[kHostLanes];
    for (int w = 0; w < count; ++w) {
      const LanePosition &position = positions[valid[w]];
      low[w] = keys_[position.low * kPitch + lane + w];
      high[w] = keys_[position.high * kPitch + lane + w];
      weights[w] = sizeof(Real) == 8 ? Real(position.wide_weight) : Real(position.weight);
    }
    const Blender<K, Real> blender = shared;
    const i64 step = plan_.rows.batch[0].out;
    if (step != 1) {
      for (int w = 0; w < count; ++w)
        blender.interpolate(out + w * step, low[w], high[w], weights[w]);
    } else if (blender.codec.floating) {
      for (int w = 0; w < count; ++w)
        blender.interpolate_floating(out + w, low[w], high[w], weights[w]);
    } else {
      for (int w = 0; w < count; ++w)
        blender.interpolate_integral(out + w, low[w], high[w], weights[w]);
    }
  }

  template <class Real>
  HWY_INLINE void pick(const Answer<K, Real> &answer, int rank, int w, Origin at) const {
    const K key = keys_[rank * kPitch + w];
    const Row<K> row = input_.row(at);
    i64 index = 0;
    if (has_entries()) {
      index = index_at(rank, w);
    } else if (answer.needs_index(key)) {
      int tie = 0;
      while (tie < rank && keys_[(rank - tie - 1) * kPitch + w] == key) ++tie;
      index = row.find(key, tie);
    }
    answer.pick(at.out, row, key, index);
  }

  const Plan &plan_;
  const Buffers &buffers_;
  const Input<K> input_;
  const i64 first_;
  const int count_, length_;
  K *const keys_;
  Packed *const entries_;
  const LanePosition *const positions_;
  bool lossy_ = false;
};

template <class K> void run_lanes(const Plan &plan, const Buffers &buffers) {
  // The ranks depend only on a row's count of valid elements, so each count is worked out once.
  const i64 length = plan.rows.length;
  LanePosition *positions = HostSpace(plan, buffers.workspace).positions;
  for (int target = 0; plan.operation == Operation::select && target < plan.query.count; ++target) {
    for (i64 valid = 0; valid <= length; ++valid) {
      const Position p = plan.query.position(target, valid, length);
      positions[target * (length + 1) + valid] = {u16(p.low), u16(p.high),
                                                  weight_from_bits<float>(p.weight),
                                                  weight_from_bits<double>(p.weight)};
    }
  }
  const HostSpaces spaces(plan, buffers.workspace);
  share(plan.threads, ceil_div(plan.rows.count, kHostLanes), [&](int worker, i64 tile) {
    Lanes<K>(plan, buffers, spaces[worker], positions, tile * kHostLanes).run();
  });
}
