// These need only `items` of a back end. For complex types, K is as wide as a part.
#pragma once

#include "algorithms/elementwise/kernels.hpp"
#include "algorithms/search/gpu/binary_search/digest.hpp"
#include "algorithms/search/gpu/binary_search/plan.hpp"
#include "algorithms/search/guide.hpp"
#include "algorithms/search/kernels.hpp"
#include "primitives/item_loop.hpp"

#include <algorithm>
#include <cstring>
#include <span>

namespace sel::items {

// Complex numbers move as a pair of parts, which is all that their alignment allows.
template <class K> struct Pair {
  K parts[2];
};

// Calls `use` with a value of the type that moves one element.
template <class K, class Use> void with_element(Type type, Use use) {
  if constexpr (sizeof(K) >= 4) {
    if (is_complex(type)) return use(Pair<K>{});
  }
  use(K{});
}

template <class K, class R> KeyReader<K> sorted_keys(const Job<R> &job) {
  const Input<K> input = input_of<K>(job);
  return {input.data, job.rows.stride.step, input.codec};
}

// Calls `use` with readers of the sorted row `x` and of dense needles, whose elements compare.
template <class K, class R, class Use>
void with_readers(const Job<R> &job, const void *needles, Type needle_type, Use use) {
  const i64 step = job.rows.stride.step;
  if (is_complex(job.type) || needle_type != job.type)
    return use(NumberReader{job.operands.x, step, job.type}, NumberReader{needles, 1, needle_type});
  const KeyReader<K> sorted = sorted_keys<K>(job);
  use(sorted, KeyReader<K>{static_cast<const K *>(needles), 1, sorted.codec});
}

// Every item pays for the size of a kernel's argument, so the usual grid has a kernel of its own.
template <class T, int N = kMaxBatchDimensions, class B, class R>
void launch_copy(B &backend, const Job<R> &job, const void *input, void *output, T constant) {
  const op::Grid &grid = job.request.grid;
  if (grid.count > N)
    return launch_copy<T, op::Grid::kMaxDimensions>(backend, job, input, output, constant);
  Copy<T, N> kernel{static_cast<const T *>(input), static_cast<T *>(output), constant};
  kernel.lattice.assign(std::span(grid.dimensions, grid.count));
  backend.items(kernel, job.rows.count);
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Copy> &job) {
  with_element<K>(job.type, [&](auto unused) {
    launch_copy(backend, job, job.operands.x, job.operands.values, unused);
  });
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Fill> &job) {
  launch_copy(backend, job, nullptr, job.operands.x, K(job.request.bits));
}

template <class B> void launch_write(B &backend, std::span<const u64> words, u64 *to) {
  for (size_t first = 0; first < words.size(); first += Write::kWords) {
    Write kernel{{}, int(least<size_t>(Write::kWords, words.size() - first)), to + first};
    std::memcpy(kernel.words, &words[first], kernel.count * sizeof(u64));
    backend.items(kernel, 1);
  }
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Write> &job) {
  if constexpr (sizeof(K) == 8) launch_write(backend, *job.request.words, job.operands.x);
}

template <class K, class B> void launch(B &backend, const Strategy &, const Job<op::Take> &job) {
  const GivenIndices indices{job.operands.indices, job.request.index_type};
  with_element<K>(job.type, [&]<class T>(T) {
    backend.items(Take<T>{static_cast<const T *>(job.operands.x), job.rows, indices,
                          static_cast<T *>(job.operands.values),
                          Slots(job.rows, job.request.count)},
                  job.rows.count * job.request.count);
  });
}

template <class K, class T> Truncate<T> truncate_kernel(const Job<op::Truncate> &job) {
  const op::Truncate &request = job.request;
  std::array<K, sizeof(T) / sizeof(K)> fill;
  fill.fill(K(request.fill));
  return {static_cast<const T *>(job.operands.x),
          job.rows,
          PerRow(job.operands.lengths, request.lengths),
          {job.operands.indices, request.index_type == IndexType::int64},
          static_cast<T *>(job.operands.values),
          std::bit_cast<T>(fill),
          Slots(job.rows, job.rows.length)};
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::Truncate> &job) {
  with_element<K>(job.type, [&]<class T>(T) {
    launch_brief(backend, truncate_kernel<K, T>(job), job.rows.count * job.rows.length);
  });
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::SelectSorted> &job) {
  with_epilogue<K>(job, [&]<class Real>(const Epilogue<K, Real> &epilogue) {
    const SelectSorted<K, Real> kernel{input_of<K>(job), epilogue, Divisor(job.rows.count)};
    backend.items(kernel, job.rows.count * ceil_div(epilogue.query.count, kernel.kTargets));
  });
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::ComplexKeys> &job) {
  if constexpr (sizeof(K) >= 4) {
    launch_brief(backend,
                 ComplexKeys<K>{static_cast<const K *>(job.operands.x), job.rows.stride,
                                Codec<K>(part_of(job.type), job.request.ordering),
                                job.operands.major, job.operands.minor, job.request.lumps_nans},
                 job.rows.length);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::PackKeys> &job) {
  if constexpr (sizeof(K) < 8) {
    const op::Beside &next = job.request.next;
    launch_brief(backend,
                 PackKeys<K>{input_of<K>(job),
                             {static_cast<const K *>(job.operands.next), next.rows,
                              Codec<K>(next ? next.type : job.type, job.request.next_ordering)},
                             {job.operands.packed, job.request.wide},
                             job.request.shift,
                             Slots(job.rows, job.rows.length)},
                 job.rows.count * job.rows.length);
  }
}

template <class B> constexpr int kNeedlesPerItem = kIsHost<B> ? kHostNeedles : 1;

inline Answers answers_of(const Job<op::Search> &job) {
  return {job.request.side, job.operands.answers, job.operands.has_greatest};
}

template <class K> Guide<K> guide_of(const Strategy &plan, const Job<op::Search> &job) {
  return {sorted_keys<K>(job), i32(job.rows.length), plan.guide_bits,
          static_cast<i32 *>(job.workspace) + plan.digest_bytes() / sizeof(i32)};
}

template <class K, class B> void build_guide(B &backend, const Guide<K> &guide) {
  constexpr int kBuckets = kNeedlesPerItem<B>;
  backend.items(BuildGuide<K, kBuckets>{guide}, ceil_div(guide.size(), kBuckets));
}

template <class K, class B>
void launch_guided(B &backend, const Strategy &plan, const Job<op::Search> &job,
                   const KeyReader<K> &needles) {
  const i64 count = job.request.needle_count;
  const Guide<K> guide = guide_of<K>(plan, job);
  build_guide(backend, guide);
  const GuidedSearch<K, kNeedlesPerItem<B>> search{guide, needles, count, answers_of(job)};
  if constexpr (kIsHost<B>) {
    backend.items(search, ceil_div(count, kHostNeedles));
  } else if (!plan.has_digests) {
    const SearchCloseOrApart<K> kernel{search};
    backend.items(kernel, ceil_div(count, kernel.kNeedles) * kSubGroup);
  } else if constexpr (sizeof(K) >= 4) {
    u16 *digests = static_cast<u16 *>(job.workspace);
    backend.items(WriteDigests<K>{guide, digests}, guide.size() - 1);
    backend.items(SearchDigests<K>{search, digests}, count);
  }
}

template <class K, class B>
void launch(B &backend, const Strategy &plan, const Job<op::Search> &job) {
  constexpr int kNeedles = kNeedlesPerItem<B>;
  const i64 length = job.rows.length, count = job.request.needle_count;
  const i64 items = ceil_div(count, kNeedles);
  const Answers answers = answers_of(job);
  const auto search = [&]<class Reader>(Reader sorted, Reader needles) {
    if constexpr (!std::same_as<Reader, NumberReader>) {
      if (plan.guide_bits) return launch_guided(backend, plan, job, needles);
      // On a GPU, 64-bit arithmetic would be most of the search.
      if constexpr (!kIsHost<B>) {
        if (has_short_offsets(job)) {
          return backend.items(
              SearchSorted<Reader, kNeedles, i32>{sorted, i32(length), needles, count, answers},
              items);
        }
      }
    }
    backend.items(SearchSorted<Reader, kNeedles, i64>{sorted, length, needles, count, answers},
                  items);
  };
  with_readers<K>(job, job.operands.needles, job.request.needle_type, search);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::ConvertMembers> &job) {
  const Codec<K> codec(job.type, {});
  const K stand_in = codec.is_bool() ? K(1) : codec.decode(kMaxKey<K>);
  backend.items(ConvertMembers<K>{job.operands.members, job.request.member_type,
                                  static_cast<K *>(job.operands.x), job.type, stand_in,
                                  job.operands.has_greatest},
                job.rows.length);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::SearchRows> &job) {
  constexpr int kNeedles = kNeedlesPerItem<B>;
  const op::SearchRows &request = job.request;
  const GivenIndices sorter{job.operands.sorter, request.sorter_type};
  const i64 count = job.rows.count * request.needle_count, items = ceil_div(count, kNeedles);
  const Slots slots(job.rows, request.needle_count);
  const auto search = [&]<class Reader>(Reader elements, Reader needles) {
    if constexpr (!std::same_as<Reader, NumberReader>) {
      if (!sorter.data && has_short_offsets(job)) {
        const bool right = request.side == Side::right;
        constexpr int kTogether = kIsHost<B> ? kHostNeedles : kCloseNeedles;
        return backend.items(SearchKeyRows<K, kTogether>{elements, job.rows, needles, count, slots,
                                                         right, job.operands.places},
                             ceil_div(count, kTogether));
      }
    }
    elements.step = 1;
    backend.items(SearchRows<Reader, kNeedles>{elements, job.rows, sorter, request.sorter_step,
                                               needles, Divisor(request.needle_count), slots,
                                               request.side, job.operands.places},
                  items);
  };
  with_readers<K>(job, job.operands.needles, request.needle_type, search);
}

} // namespace sel::items
