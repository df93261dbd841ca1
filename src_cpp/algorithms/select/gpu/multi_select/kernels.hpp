// The steps are described in plan.hpp.
#pragma once

#include "algorithms/select/gpu/multi_select/plan.hpp"
#include "primitives/gpu/histogram.hpp"
#include "primitives/gpu/portion.hpp"
#include "primitives/sampling.hpp"

namespace sel::multi_select {

constexpr int kMissing = kBins - 1; // the bin of kMaxKey, and so of padding

// What all the kernels know of one row.
template <class K> struct BinnedRow {
  Row<K> row;
  Space space;

  SEL_FN Scale<K> scale() const {
    const Scale<K> *own = static_cast<const Scale<K> *>(space.scale);
    return {own->low, own->high, own->gap_low, own->gap_high, own->shift, row.codec.flip};
  }
  static SEL_FN u32 bin(const Scale<K> &scale, K key) {
    const u32 own = scale.bin(key);
    return key == kMaxKey<K> ? kMissing : own;
  }
  SEL_FN K first_key(u32 bin) const { return scale().first_key(bin, 0, kMaxKey<K>); }
};

// The bin of a rank, from the running sums of the counts.
SEL_FN u32 bin_of(const u32 *sums, i64 rank) {
  return u32(partition_point(kMissing, [&](i64 bin) { return sums[bin] <= rank; }));
}

// For one group.
template <class K> struct FindScale {
  static constexpr int kSamples = 4 * kGroup;

  BinnedRow<K> binned;
  Sampling sampling;

  using Local = TeamLocal;

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    K lowest = kMaxKey<K>, beyond = 0;
#pragma unroll
    for (int first = 0; first < kSamples; first += kGroup) {
      const K key = binned.row.key(sampling.index(least<i64>(first + g.id(), sampling.size - 1)));
      lowest = least(lowest, key);
      beyond = greatest(beyond, K(key + 1)); // kMaxKey wraps round, and drops out
    }
    Team<G> team(g, local, kGroup);
    lowest = team.min(lowest), beyond = team.max(beyond);
    if (g.id() != 0) return;
    *static_cast<Scale<K> *>(binned.space.scale) =
        Scale<K>::of(beyond == 0 ? K(0) : lowest, K(beyond - 1), kBinBits, binned.row.codec, true);
  }
};

template <class K> struct CountBins {
  BinnedRow<K> binned;
  i64 groups;

  static constexpr int kResident = 4;

  struct Local {
    u32 counts[kBins];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Scale<K> scale = binned.scale();
    clear_bins(g, local.counts, kBins);
    g.barrier();
    for_each_portion(binned.row, g.index(), groups, g.id(),
                     [&](const Portion<K> &own, i64) SEL_INLINED {
#pragma unroll
                       for (const K key : own.keys)
                         g.local_add(&local.counts[binned.bin(scale, key)], 1);
                     });
    g.barrier();
    flush_bins(g, local.counts, kMissing, [&](int bin, u32 count) SEL_INLINED {
      g.global_add(&binned.space.counts[bin], count);
    });
  }
};

// For one group, whose items take a stretch of the bins each.
template <class K> struct ClaimBins {
  BinnedRow<K> binned;
  Query query;

  struct Local {
    u32 sums[kBins];
    u32 claims[kBins / 2]; // 16 bits for each
    u32 partial[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Space &space = binned.space;
    const auto count_of = [&](int bin) SEL_INLINED { return space.counts[bin]; };
    clear_bins(g, local.claims, kBins / 2);
    scan_bins(g, kShare, count_of, local.partial).for_each(count_of, [&](Bin<u32> bin) SEL_INLINED {
      local.sums[bin.index] = bin.before + bin.count;
    });
    g.barrier();

    const i64 length = binned.row.length;
    const i64 valid = binned.row.codec.can_be_missing() ? local.sums[kMissing] : length;
    for (int target = g.id(); target < query.count; target += kGroup) {
      const Position position = query.position(target, valid, length);
      claim(g, local, bin_of(local.sums, position.low));
      claim(g, local, bin_of(local.sums, position.high));
    }
    g.barrier();

    const auto is_claimed = [&](int bin) SEL_INLINED {
      return u16(local.claims[bin / 2] >> bin % 2 * 16) != 0;
    };
    const auto dropped = [&](int bin) SEL_INLINED { return is_claimed(bin) ? 0 : count_of(bin); };
    scan_bins(g, kShare, dropped, local.partial).for_each(dropped, [&](Bin<u32> bin) SEL_INLINED {
      space.is_claimed[bin.index] = is_claimed(bin.index);
      space.dropped[bin.index] = bin.before;
      space.counts[bin.index] = local.sums[bin.index];
    });
  }

private:
  static constexpr int kShare = kBins / kGroup;

  // A bin of one key needs no sifting.
  template <class G> SEL_DEVICE void claim(G &g, Local &local, u32 bin) const {
    if (binned.bin(binned.scale(), K(binned.first_key(bin) + 1)) != bin || bin == kMissing) return;
    g.local_add(&local.claims[bin / 2], 1u << bin % 2 * 16);
  }
};

// It writes the keys in no particular order. There is room for the whole row.
template <class K> struct Sift {
  BinnedRow<K> binned;
  i64 groups;

  static constexpr int kResident = 4;

  struct Local {
    u8 is_claimed[kBins];
    u32 partial[kSubGroups];
    u32 first_slot;
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const Scale<K> scale = binned.scale();
    for (int bin = g.id(); bin < kBins; bin += kGroup)
      local.is_claimed[bin] = binned.space.is_claimed[bin];
    g.barrier();
    for_each_portion(
        binned.row, g.index(), groups, g.id(), [&](const Portion<K> &own, i64) SEL_INLINED {
          const u32 hits =
              mask_of(own.keys, [&](K key) { return local.is_claimed[binned.bin(scale, key)]; });
          const u32 before = group_scan(g, u32(count_bits(hits)), local.partial);
          if (g.id() == kGroup - 1)
            local.first_slot = g.global_add(binned.space.sifted, before + count_bits(hits));
          g.barrier();
          K *to = static_cast<K *>(binned.space.keys) + (local.first_slot + before);
#pragma unroll
          for (int j = 0; j < kScanItems<K>; ++j) {
            if (hits >> j & 1) *to++ = own.keys[j];
          }
        });
  }
};

// The sorted keys of the claimed bins, as a ranked row for the epilogue.
template <class K> struct SiftedRow : SoleReader {
  const BinnedRow<K> &binned;

  SEL_FN i64 count_valid() const { return binned.space.counts[kMissing]; }
  SEL_FN KeyAtRank<K> find(int, i64 rank) const { return {key_at(rank), rank}; }
  SEL_FN K high_key(KeyAtRank<K>, const Position &position) const { return key_at(position.high); }
  SEL_FN i64 index_of(KeyAtRank<K>) const { return 0; } // never asked for

  SEL_FN K key_at(i64 rank) const {
    const u32 bin = bin_of(binned.space.counts, rank);
    const i64 slot = rank - binned.space.dropped[bin];
    // If the row has changed, it may have had fewer keys to sift.
    if (!binned.space.is_claimed[bin] || slot >= *binned.space.sifted) return binned.first_key(bin);
    return static_cast<const K *>(binned.space.keys)[slot];
  }
};

// An item for each target.
template <class K, class Real> struct ReadOff {
  BinnedRow<K> binned;
  Epilogue<K, Real> epilogue;
  i64 out;
  i64 out_step;

  SEL_DEVICE void operator()(i64 target) const {
    epilogue.write(SiftedRow<K>{{}, binned}, binned.row, out, out_step, int(target),
                   int(target) + 1);
  }
};

} // namespace sel::multi_select
