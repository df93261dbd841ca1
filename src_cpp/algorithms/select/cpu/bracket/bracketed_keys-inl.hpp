// The method of host_bracket, for keys from any source. It is compiled only once, in run-inl.hpp.
#if defined(SEL_BRACKET_BRACKETED_KEYS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef SEL_BRACKET_BRACKETED_KEYS_INL
#undef SEL_BRACKET_BRACKETED_KEYS_INL
#else
#define SEL_BRACKET_BRACKETED_KEYS_INL
#endif

#include "primitives/cpu/selector-inl.hpp"
#include "primitives/sampling.hpp"

#include <hwy/highway.h>
#include <optional>

HWY_BEFORE_NAMESPACE();
namespace sel::HWY_NAMESPACE {

// An element that is not valid has kMaxKey. Several threads may call at once.
template <class K> struct KeySource {
  static constexpr int kNoPiece = -1;

  i64 length;
  K last_valid_key;

  KeySource(i64 length, K last_valid_key) : length(length), last_valid_key(last_valid_key) {}

  // Of up to a block, which it pads as read_block does. It returns how many are valid. The pass of
  // `filter` reads each element once, and says to which piece of the row a block belongs.
  virtual int read(i64 first, int count, K *keys, int piece) = 0;

  // The same for the elements at these places, without the padding.
  virtual int read_at(const i64 *places, int count, K *keys) = 0;

protected:
  ~KeySource() = default;
};

// For up to kHostTargets targets. The scratch holds the sample, and then the candidates.
template <class K> class BracketedKeys {
public:
  // It takes the sample, and finds the brackets.
  BracketedKeys(KeySource<K> &source, const Sampling &sampling, const Query &query, void *scratch,
                int threads);

  // Before `filter`.
  Ends<K> ends_of_sample() const;
  K low_bound(int target) const { return K(tallies_[target].low); }

  // The one pass. It returns the number of valid elements.
  i64 filter();

  // The key of a target's valid rank, and the ties before it if asked.
  KeyRange settle(int target, i64 rank, bool with_tie);

private:
  KeySource<K> &source_;
  const Sampling sampling_;
  K *const scratch_;
  const int threads_, targets_;
  BracketTally tallies_[kHostTargets];
  std::optional<Selector<K>> selectors_[kHostTargets];
};

} // namespace sel::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
