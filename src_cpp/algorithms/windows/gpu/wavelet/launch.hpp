#pragma once

#include "algorithms/windows/gpu/wavelet/plan.hpp"
#include "primitives/gpu/walk.hpp"

namespace sel::wavelet {

struct Level {
  Word *words;
  i64 *ones;
  i64 chunks;
  i64 length;

  SEL_FN Level next(int by = 1) const {
    return {words + by * chunks * kGroup, ones + by * (chunks + 1), chunks, length};
  }

  SEL_FN bool is_one(u64 i) const { return words[i / 32].bits >> i % 32 & 1; }

  SEL_FN i64 ones_before(u64 i) const {
    const Word word = words[i / 32];
    return ones[i / kChunk] + word.before + count_bits(word.bits & low_bits(i % 32));
  }

  SEL_FN i64 zeros() const { return length - ones[chunks]; }
};

template <class K> struct ReadStretch {
  Series<K> series;
  i64 first;
  K *elements;

  SEL_DEVICE void operator()(i64 i) const { elements[i] = series.raw_at(first + i); }
};

// An element is a one if its key has all bits of `mask`.
template <class K> struct NoteBits {
  const K *elements;
  Codec<K> codec;
  K mask;
  Level level;

  struct Local {
    u32 sums[kSubGroups];
  };

  template <class G> SEL_DEVICE void operator()(G &g, Local &local) const {
    const i64 word = g.index() * kGroup + g.id();
    const int count = int(clamped<i64>(level.length - 32 * word, 0, 32));
    u32 bits = 0;
#pragma unroll 8
    for (int i = 0; i < count; ++i)
      bits |= u32((codec.encode(elements[32 * word + i]) & mask) == mask) << i;
    const u32 before = group_scan(g, u32(count_bits(bits)), local.sums);
    level.words[word] = {bits, before};
    if (g.id() == kGroup - 1) level.ones[g.index()] = before + count_bits(bits);
  }
};

template <class K> struct MoveByBit {
  const K *from;
  K *to;
  Level level;

  SEL_DEVICE void operator()(i64 i) const {
    const i64 ones = level.ones_before(i);
    to[level.is_one(i) ? level.zeros() + ones : i - ones] = from[i];
  }
};

template <class K, class Real> struct Descend {
  Rolling<K, Real> rolling;
  i64 first;
  Level top;
  const K *elements; // as the last level left them

  SEL_DEVICE void operator()(i64 start) const {
    const auto spot = rolling.spot(first + start);
    if (!rolling.has_result(spot)) return;
    const i64 size = rolling.lines.axis.size;
    const Level missing = top.next(kBits<K>);
    const i64 valid = rolling.lines.codec.can_be_missing()
                          ? size - missing.ones_before(start + size) + missing.ones_before(start)
                          : rolling.lines.axis.present(spot.place);
#pragma unroll 1
    for (int target = 0; target < rolling.query.count; ++target) {
      const i64 out = spot.out + target * rolling.target_step;
      if (valid < rolling.min_count) {
        rolling.write_nothing(out);
        continue;
      }
      const Position position = rolling.position(target, valid);
      const K low = find(start, start + size, position.low);
      const K high = position.high == position.low ? low : find(start, start + size, position.high);
      rolling.write_elements(out, low, high, position);
    }
  }

private:
  SEL_DEVICE K find(i64 begin, i64 end, i64 rank) const {
    Level level = top;
#pragma unroll 1
    for (int bit = 0; bit < kBits<K>; ++bit, level = level.next()) {
      const i64 earlier = level.ones_before(begin), through = level.ones_before(end);
      const i64 zeros = end - begin - (through - earlier);
      const bool is_one = rank >= zeros;
      begin = is_one ? level.zeros() + earlier : begin - earlier;
      end = is_one ? level.zeros() + through : end - through;
      rank -= is_one ? zeros : 0;
    }
    return elements[begin + rank]; // what is left are equal keys, in their first order
  }
};

template <class B, class K, class Real>
void launch_stretch(B &backend, const Rolling<K, Real> &rolling, const Space &space, i64 first,
                    i64 length) {
  const Lines<K> &lines = rolling.lines;
  K *elements = static_cast<K *>(space.elements[0]), *spare = static_cast<K *>(space.elements[1]);
  const Level top{space.words, space.ones, length / kChunk + 1, length};
  const auto note = [&](const Level &level, K mask) {
    backend.groups(NoteBits<K>{elements, lines.codec, mask, level}, level.chunks, kGroup);
    backend.groups(SumCounts{level.ones, level.chunks, nullptr}, 1, kGroup);
  };

  backend.items(ReadStretch<K>{rolling, first, elements}, length);
  if (lines.codec.can_be_missing()) note(top.next(kBits<K>), kMaxKey<K>);
  for (int bit = 0; bit < kBits<K>; ++bit) {
    note(top.next(bit), kSignBit<K> >> bit);
    backend.items(MoveByBit<K>{elements, spare, top.next(bit)}, length);
    std::swap(elements, spare);
  }
  backend.items(Descend<K, Real>{rolling, first, top, elements}, length - lines.axis.size + 1);
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Roll> &job) {
  const Space space = plan.space(job, job.blocks);
  const i64 length = sequence_length(job), size = job.request.axis.size;
  with_rolling<K>(job, [&](const auto &rolling) {
    for (i64 first = 0; first + size <= length; first += plan.stretch - size + 1)
      launch_stretch(backend, rolling, space, first, least(plan.stretch, length - first));
  });
}

} // namespace sel::wavelet
