// The members of a row, as `buckets` needs them: they also tell each other about keys.
#pragma once

#include "algorithms/select/scale.hpp"
#include "primitives/gpu/members.hpp"

namespace sel::buckets {

template <class K> struct MembersLocal {
  Shuffled<K> words[2][kGroup];
  MemberSums<u32> sums;
};

template <class G, class K> class Members : public RowMembers<G, u32> {
public:
  SEL_DEVICE Members(G &g, MembersLocal<K> &local, int rows, u32 stage)
      : RowMembers<G, u32>(g, local.sums, rows, stage), local_(local) {}

  // The least of each of the two, over the members.
  SEL_DEVICE Span<K> least_of(Shuffled<K> a, Shuffled<K> b) const {
    for (int mask = this->rows; mask < kSubGroup; mask *= 2) {
      a = least(a, this->g_.shuffle_xor(a, mask));
      b = least(b, this->g_.shuffle_xor(b, mask));
    }
    publish(a, b);
#pragma unroll 4
    for (int s = 0; s < kSubGroups; ++s) {
      a = least(a, local_.words[0][s * kSubGroup + this->row]);
      b = least(b, local_.words[1][s * kSubGroup + this->row]);
    }
    return {K(a), K(b)};
  }

  // Until the next call of this or of least_of, every member can ask for each other's two words.
  SEL_DEVICE void publish(Shuffled<K> a, Shuffled<K> b) const {
    this->g_.barrier();
    local_.words[0][this->item] = a;
    local_.words[1][this->item] = b;
    this->g_.barrier();
  }
  SEL_DEVICE Shuffled<K> published(int word, int by) const {
    return local_.words[word][by * this->rows + this->row];
  }

private:
  MembersLocal<K> &local_;
};

} // namespace sel::buckets
