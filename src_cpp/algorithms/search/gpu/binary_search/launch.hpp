// These need only `items` of a back end, so the host runs them too.
#pragma once

#include "algorithms/search/gpu/binary_search/digest.hpp"
#include "algorithms/search/gpu/binary_search/plan.hpp"
#include "algorithms/search/guide.hpp"

namespace sel::binary_search {

// Calls `use` with readers of the sorted row `x` and of dense needles, whose elements compare.
template <class K, class R, class Use>
void with_readers(const Job<R> &job, const void *needles, Type needle_type, Use use) {
  const i64 step = job.rows.stride.step;
  if (is_complex(job.type) || needle_type != job.type)
    return use(NumberReader{job.request.x.data, step, job.type},
               NumberReader{needles, 1, needle_type});
  const KeyReader<K> sorted = sorted_keys<K>(job);
  use(sorted, KeyReader<K>{static_cast<const K *>(needles), 1, sorted.codec});
}

template <class B> constexpr int kNeedlesPerItem = kIsHost<B> ? kHostNeedles : 1;

inline Answers answers_of(const Job<op::Search> &job) {
  return {job.request.side, job.request.answers.data, job.request.has_greatest.data};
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
  with_readers<K>(job, job.request.needles.data, job.request.needles.type, search);
}

template <class K, class B>
void launch(B &backend, const Strategy &, const Job<op::SearchRows> &job) {
  constexpr int kNeedles = kNeedlesPerItem<B>;
  const op::SearchRows &request = job.request;
  const GivenIndices sorter{job.request.sorter.data, request.sorter.type};
  const i64 count = job.rows.count * request.needle_count, items = ceil_div(count, kNeedles);
  const Slots slots(job.rows, request.needle_count);
  const auto search = [&]<class Reader>(Reader elements, Reader needles) {
    if constexpr (!std::same_as<Reader, NumberReader>) {
      if (!sorter.data && has_short_offsets(job)) {
        const bool right = request.side == op::Side::right;
        constexpr int kTogether = kIsHost<B> ? kHostNeedles : kCloseNeedles;
        return backend.items(SearchKeyRows<K, kTogether>{elements, job.rows, needles, count, slots,
                                                         right, job.request.places.data},
                             ceil_div(count, kTogether));
      }
    }
    elements.step = 1;
    backend.items(SearchThroughSorter<Reader, kNeedles>{elements, job.rows, sorter,
                                                        request.sorter_step, needles,
                                                        Divisor(request.needle_count), slots,
                                                        request.side, job.request.places.data},
                  items);
  };
  with_readers<K>(job, job.request.needles.data, request.needles.type, search);
}

} // namespace sel::binary_search
