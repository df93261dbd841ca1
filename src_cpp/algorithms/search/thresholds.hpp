// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// A search has a guide if n >= guide_length and needles >= guide_needles, or on the host needles >=
// host_guide_needles.
SEL_THRESHOLD(guide_length, 16);
SEL_THRESHOLD(guide_needles, 1 << 20);
SEL_THRESHOLD(host_guide_needles, 2048);
// It wants buckets = max(n / elements_per_bucket, min(n * buckets_per_element, cached_buckets)),
SEL_THRESHOLD(elements_per_bucket, 4);
SEL_THRESHOLD(buckets_per_element, 32);
SEL_THRESHOLD(cached_buckets, 1 << 20);
// but each costs a search, so buckets <= needles / needles_per_bucket.
SEL_THRESHOLD(needles_per_bucket, 8);
// On a GPU, isin gives the buckets digests if least_digest_fill <= n / buckets <= most_digest_fill.
SEL_THRESHOLD(least_digest_fill, 2);
SEL_THRESHOLD(most_digest_fill, 8);

// On the host, a search counts as work = needles * host_needle_cost elements.
SEL_THRESHOLD(host_needle_cost, 16);
// isin's bitmap has bits <= min(needles * host_bits_per_needle, host_bitmap_bits).
SEL_THRESHOLD(host_bits_per_needle, 64);
SEL_THRESHOLD(host_bitmap_bits, 1 << 24);
// searchsorted takes a row's needles in blocks if needles >= host_block_needles and n <= needles *
// host_needle_gap.
SEL_THRESHOLD(host_block_needles, 16);
SEL_THRESHOLD(host_needle_gap, 64);

// isin converts its members to the needles' dtype if needles >= convert_needles and members <=
// needles * convert_ratio.
SEL_THRESHOLD(convert_needles, 256);
SEL_THRESHOLD(convert_ratio, 8);
// searchsorted reads only the part of a sorter that it needs if n >= sorter_length and rows * n >
// needles * sorter_ratio.
SEL_THRESHOLD(sorter_length, 16384);
SEL_THRESHOLD(sorter_ratio, 64);

} // namespace sel
