// host_lanes: many short rows side by side, one in each SIMD lane, through a sorting network.
// A leading axis has a tile's layout already.

template <class K> class Lanes {
public:
  Lanes(const Plan &plan, const Buffers &buffers, const HostSpace &space,
        const LanePosition *positions, std::span<const BlockMerge> merges, i64 first)
      : plan_(plan), buffers_(buffers), input_(input_of<K>(plan, buffers)), first_(first),
        count_(int(least<i64>(kHostLanes, plan.rows.count - first))),
        length_(int(plan.rows.length)), keys_(static_cast<K *>(space.work)),
        entries_(static_cast<Packed *>(space.entries)), positions_(positions), merges_(merges) {}

  void run() {
    const bool selects = plan_.operation == Operation::select;
    const LaneTile<K> tile{keys_, padded(), count_};
    has_entries() ? read_all() : tile.sort_blocks(reader());
    const int kept = selects ? count_valid() : int(plan_.count);
    has_entries() ? sort_entries(kept) : tile.merge_blocks(merges_, kept);
    if (selects) {
      with_answer<K>(plan_, buffers_, [&](const auto &answer) { select(answer); });
    } else if (plan_.indices) {
      store_entries();
    } else {
      store_values();
    }
  }

private:
  // A key over a 16-bit index. A 32-bit key goes in the mantissa of a double, which orders like
  // the integer and, unlike it, has a minimum instruction before AVX-512.
  using Packed = std::conditional_t<sizeof(K) <= 2, u32, u64>;
  using Count = std::conditional_t<sizeof(K) == 1, u16, K>;
  using Sorted = std::conditional_t<sizeof(K) <= 2, u32, double>;
  static constexpr int kKeyBits = sizeof(K) <= 2 ? 16 : 32;
  static constexpr bool kPacks = sizeof(K) <= 4;
  static constexpr Packed kExponent = sizeof(K) <= 2 ? 0 : Packed(u64(1) << 62);
  static constexpr int kPitch = lane_pitch(sizeof(K)), kEntryPitch = lane_pitch(sizeof(Packed));

  // Returns a function that gives eight elements of a vector of lanes as keys, as `sort_blocks`
  // asks. Lanes past `count_` hold whatever was there; nothing reads their results.
  auto reader() {
    const Rows &rows = plan_.rows;
    const bool adjacent = rows.batch[0].in == 1 && !rows.stride.wraps &&
                          first_ % rows.batch[0].size + kHostLanes <= rows.batch[0].size;
    const K *origin = input_.data + rows.origin(first_).in;
    if (!adjacent) gather_rows(input_, first_, count_, keys_, {kPitch, 1});
    const K *raw = adjacent ? origin : keys_;
    const i64 step = adjacent ? rows.stride.step : kPitch;
    if (!plan_.query.interpolates() && plan_.values) may_lose_ = input_.codec.floating;

    // A later tile is fetched a line at a time between the sorts, which so hide the wait for it.
    const bool dense = !adjacent && rows.stride.is_unit() && rows.batch[0].in == length_;
    const K *ahead = origin + (dense ? length_ * kHostLanes : kHostLanes);
    const i64 ahead_step = dense ? kHostLanes : adjacent ? step : 0;
    return [=, this, codec = input_.codec, length = length_](auto *v, int first, int w) {
      const Tag<K> d;
      const int real = length - first;
      const K *at = raw + first * step + w;
      if (real >= 8) {
#pragma unroll
        for (int i = 0; i < 8; ++i) v[i] = hn::LoadU(d, at + i * step);
      } else {
#pragma unroll
        for (int i = 0; i < 8; ++i) v[i] = i < real ? hn::LoadU(d, at + i * step) : hn::Zero(d);
      }
      if (w * sizeof(K) % 64 == 0) {
        for (int i = 0; i < least(real, 8); ++i)
          __builtin_prefetch(ahead + (first + i) * ahead_step + w, 0, 2);
      }
      if (may_lose_) lossy_ |= loses_bits<K, 8>(codec, v, count_ - w);
      encode_vectors<K, 8>(codec, v);
      if (real >= 8) return;
#pragma unroll
      for (int i = 1; i < 8; ++i) v[i] = i < real ? v[i] : hn::Set(d, kMaxKey<K>);
    };
  }

  int padded() const { return int(round_up(length_, 8)); }

  void read_all() {
    const auto read = reader();
    for (int first = 0; first < length_; first += 8) {
      for (int w = 0; w < kHostLanes; w += hn::Lanes(Tag<K>())) {
        hn::Vec<Tag<K>> v[8];
        read(v, first, w);
        LaneTile<K>::store(v, keys_ + first * kPitch + w);
      }
    }
  }

  // Sets `valid_`, and returns how many of the first ranks the query can need.
  int count_valid() {
    const Query &query = plan_.query;
    const bool counts = query.method != Method::Rank && input_.codec.can_be_missing();
    Count valid[kHostLanes];
    std::fill_n(valid, kHostLanes, Count(counts ? padded() : length_));
    for (int i = 0; counts && i < padded(); ++i) {
      for (int w = 0; w < kHostLanes; ++w) valid[w] -= keys_[i * kPitch + w] == kMaxKey<K>;
    }
    // Lanes past `count_` must still have a count that indexes `positions_`.
    Count fewest = length_, most = 0;
    for (int w = 0; w < kHostLanes; ++w) {
      valid_[w] = least(valid[w], Count(length_));
      fewest = least(fewest, valid_[w]);
      most = greatest(most, valid_[w]);
    }
    if (fewest < length_ && !query.skip_missing) return length_;
    u32 last = 0; // ranks rise with the count
    for (int target = 0; target < query.count; ++target)
      last = greatest(last, positions_[target * (length_ + 1) + most].high / kPitch);
    return int(last) + 1;
  }

  // Leaves the first `kept` entries of each lane in order, and their keys if any are wanted.
  void sort_entries(int kept) {
    K unsorted[kPacks ? 1 : kHostRankedLength * kPitch];
    if constexpr (kPacks) {
      fill_entries(padded(), kept,
                   [&](int i, int w) { return Packed(keys_[i * kPitch + w]) << 16 | Packed(i); });
    } else {
      std::copy_n(keys_, length_ * kPitch, unsorted);
      place_by_rank();
    }
    if (plan_.by_index) {
      // Index over key, for the kept entries alone.
      fill_entries(int(round_up(kept, 8)), kept, [&](int i, int w) {
        const Packed entry = entries_[i * kEntryPitch + w];
        return Packed(i < kept ? u16(entry) : 0xffff) << kKeyBits | K(entry >> 16);
      });
    }
    if (plan_.values) {
      const int shift = plan_.by_index ? 0 : 16;
      for (int i = 0; i < kept; ++i) {
        K line[kHostLanes];
        for (int w = 0; w < kHostLanes; ++w) {
          line[w] = kPacks ? K(entries_[i * kEntryPitch + w] >> shift)
                           : unsorted[index_at(i, w) * kPitch + w];
        }
        std::memcpy(keys_ + i * kPitch, line, sizeof line);
      }
    }
  }

  bool has_entries() const { return plan_.indices && (kPacks || length_ <= kHostRankedLength); }

  // A 64-bit key leaves no room for an index, so its rank stands in for it.
  void place_by_rank() {
    using Signed = std::make_signed_t<K>; // AVX2 compares only these
    const int length = length_;
    Signed *const keys = reinterpret_cast<Signed *>(keys_);
    Packed *const entries = entries_;
    for (int at = 0; at < length * kPitch; ++at) keys[at] ^= kSignBit<K>;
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
          entries[ranks[w] * kEntryPitch + strip + w] = ranks[w] << 16 | i;
      }
    }
  }

  template <class Make> HWY_INLINE void fill_entries(int length, int kept, Make make) {
    for (int i = 0; i < length; ++i) {
      Packed line[kHostLanes];
      for (int w = 0; w < kHostLanes; ++w) line[w] = kExponent | make(i, w);
      std::memcpy(entries_ + i * kEntryPitch, line, sizeof line);
    }
    const LaneTile<Sorted> tile{reinterpret_cast<Sorted *>(entries_), length, count_};
    tile.sort_blocks();
    tile.merge_blocks(merges_, kept);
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
    const Count *valid = valid_;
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
            pick(answer, positions[valid[done + w]].rank, done + w, own);
          }
        }
      });
    }
  }

  // For when the tile has all that the results need.
  void pick_all(const LanePosition *positions, const Count *valid, i64 out) const {
    const auto store = [&]<class T>(void *results, const T *line) {
      scatter_rows(plan_.rows, first_, count_, line, {0, 1}, 1, static_cast<T *>(results) + out);
    };
    K values[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w) values[w] = keys_[positions[valid[w]].low + w];
    decode_keys(input_.codec, values, values, kHostLanes);
    store(buffers_.values, values);
    if (!plan_.indices) return;
    u32 narrow[kHostLanes];
    u64 wide[kHostLanes];
    for (int w = 0; w < kHostLanes; ++w)
      wide[w] = narrow[w] = u16(entries_[positions[valid[w]].rank * kEntryPitch + w]);
    plan_.wide_indices ? store(buffers_.indices, wide) : store(buffers_.indices, narrow);
  }

  // First the keys are gathered, so that the arithmetic is a loop of its own, which vectorises.
  template <class Real>
  HWY_INLINE void interpolate(const Answer<K, Real> &shared, const LanePosition *positions,
                              const Count *valid, int lane, int count, i64 out) const {
    K low[kHostLanes], high[kHostLanes];
    Real weights[kHostLanes];
    const K *keys = keys_ + lane;
#pragma clang loop vectorize(disable) unroll_count(4)
    for (int w = 0; w < count; ++w) {
      const LanePosition &position = positions[valid[w]];
      low[w] = keys[i64(position.low) + w];
      high[w] = keys[i64(position.high) + w];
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
  const std::span<const BlockMerge> merges_;
  Count valid_[kHostLanes];
  bool may_lose_ = false, lossy_ = false;
};

template <class K> void run_lanes(const Plan &plan, const Buffers &buffers) {
  // The ranks depend only on a row's count of valid elements, so each count is worked out once.
  constexpr int kPitch = lane_pitch(sizeof(K));
  const i64 length = plan.rows.length;
  const HostSpace common(plan, buffers.workspace);
  LanePosition *positions = common.positions;
  for (int target = 0; plan.operation == Operation::select && target < plan.query.count; ++target) {
    for (i64 valid = 0; valid <= length; ++valid) {
      const Position p = plan.query.position(target, valid, length);
      positions[target * (length + 1) + valid] = {
          u32(p.low), u32(p.low * kPitch), u32(p.high * kPitch), weight_from_bits<float>(p.weight),
          weight_from_bits<double>(p.weight)};
    }
  }
  const auto merges = list_merges(int(ceil_div(length, 8)), common.merges);
  const HostSpaces spaces(plan, buffers.workspace);
  share(plan.threads, ceil_div(plan.rows.count, kHostLanes), [&](int worker, i64 tile) {
    Lanes<K>(plan, buffers, spaces[worker], positions, merges, tile * kHostLanes).run();
  });
}
