// The calls that have succeeded, by their keys. The GIL is its only lock. Any use of a Python
// object may let another thread in, so the map is never in use meanwhile, and entries are shared.
#pragma once

#include "replay/recipe.hpp"

#include <memory>
#include <unordered_map>
#include <unordered_set>

namespace sel::replay {

struct KnownCall {
  StoredKey key;
  std::shared_ptr<const Recipe> recipe;
  py::object stage; // for a family, the function from a member's sizes to its stage, or to None
};

// It starts afresh when it is full, which needs no bookkeeping on a hit. It is never destroyed,
// since Python may be gone by then.
class KnownCalls {
public:
  static constexpr std::size_t kCapacity = 2048;

  static KnownCalls &instance() {
    static KnownCalls &calls = *new KnownCalls;
    return calls;
  }

  std::shared_ptr<const KnownCall> find(Word hash, const CallKey &key) const {
    const auto found = calls_.find(hash);
    if (found == calls_.end()) return nullptr;
    std::shared_ptr<const KnownCall> known = found->second;
    return known->key.matches(key) ? std::move(known) : nullptr;
  }

  void add(Word hash, KnownCall known) {
    if (calls_.size() >= kCapacity) drop_calls();
    auto entry = std::make_shared<const KnownCall>(std::move(known));
    calls_[hash].swap(entry);
  }

  // Whether it was asked this before. A wrong answer only costs time.
  bool has_met(Word hash) {
    if (met_.size() >= 2 * kCapacity) met_.clear();
    return !met_.insert(hash).second;
  }

  void clear() {
    met_.clear();
    drop_calls();
  }

  std::size_t size() const { return calls_.size(); }

private:
  void drop_calls() { const auto dropped = std::exchange(calls_, {}); }

  std::unordered_map<Word, std::shared_ptr<const KnownCall>> calls_;
  std::unordered_set<Word> met_;
};

} // namespace sel::replay
