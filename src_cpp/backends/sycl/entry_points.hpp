// The device's half of the SYCL back end: primitives/gpu/group.hpp's interface, and the entry
// points. DPC++ compiles it to SPIR-V. Its host code never runs, and is not shipped.
#pragma once

#include "backends/sycl/launch.hpp"

#include <sycl/sycl.hpp>

namespace sel {

class SyclGroup {
public:
  // For an Iris Xe, only the broadcast tells the compiler that all lanes have one sub-group.
  SyclGroup(sycl::nd_item<1> item, i64 first)
      : item_(item), first_(first),
        sub_group_(sycl::group_broadcast(lanes(), int(lanes().get_group_linear_id()))) {}

  i64 index() const { return first_ + i64(item_.get_group(0)); }
  int size() const { return int(item_.get_local_range(0)); }
  int id() const { return sub_group() * kSubGroup + lane(); }
  int sub_group() const { return sub_group_; }
  int lane() const { return int(lanes().get_local_linear_id()) + hidden_zero_; }

  SyclGroup afresh(u32 small) const {
    SyclGroup same = *this;
    same.hidden_zero_ = sel::afresh(0, small);
    return same;
  }

  void barrier() const { sycl::group_barrier(item_.get_group()); }
  void sub_barrier() const { sycl::group_barrier(lanes()); }
  void fence() const {
    sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::device);
  }

  u32 ballot(bool condition) const {
    u32 bits;
    sycl::ext::oneapi::group_ballot(lanes(), condition).extract_bits(bits);
    return bits;
  }
  template <class T> T shuffle(T value, int lane) const {
    return sycl::select_from_group(lanes(), value, lane);
  }
  template <class T> T shuffle_xor(T value, int mask) const {
    return sycl::permute_group_by_xor(lanes(), value, mask);
  }
  u32 sum(u32 value) const { return sycl::reduce_over_group(lanes(), value, sycl::plus<u32>()); }
  u32 min(u32 value) const { return sycl::reduce_over_group(lanes(), value, sycl::minimum<u32>()); }
  u32 max(u32 value) const { return sycl::reduce_over_group(lanes(), value, sycl::maximum<u32>()); }

  // One message for four keys of every lane, with one address for them all.
  template <class K, int N> void load_block(const K *at, K (&keys)[N]) const {
    namespace oneapi = sycl::ext::oneapi::experimental;
    constexpr oneapi::properties kBlock{oneapi::data_placement_striped, oneapi::contiguous_memory,
                                        oneapi::full_group,
                                        oneapi::alignment<kPolicy.pack_alignment>};
    const auto global = oneapi::static_address_cast<sycl::access::address_space::global_space>(at);
#pragma unroll
    for (int j = 0; j < N; j += 4)
      oneapi::group_load(lanes(), global.get_decorated() + j * kSubGroup,
                         sycl::span<K, 4>(keys + j, 4), kBlock);
  }

  template <class K> static u32 add_greater(u32 x, u32 y, K a, K b) { return x + y + (a > b); }

  u32 local_add(u32 *at, u32 value) const { return Local(*at).fetch_add(value); }
  u32 global_add(u32 *at, u32 value) const { return Global(*at).fetch_add(value); }
  void global_max(u32 *at, u32 value) const { Global(*at).fetch_max(value); }
  u32 global_load(u32 *at) const { return Global(*at).load(); }
  void global_store(u32 *at, u32 value) const { Global(*at).store(value); }

private:
  using Local = sycl::atomic_ref<u32, sycl::memory_order::relaxed, sycl::memory_scope::work_group,
                                 sycl::access::address_space::local_space>;
  using Global = sycl::atomic_ref<u32, sycl::memory_order::relaxed, sycl::memory_scope::device,
                                  sycl::access::address_space::global_space>;

  sycl::sub_group lanes() const { return item_.get_sub_group(); }

  sycl::nd_item<1> item_;
  i64 first_;
  int sub_group_;
  int hidden_zero_ = 0; // always 0, but after `afresh` the compiler cannot tell
};

// DPC++ makes an argument of each field, so an entry point has just one: the whole launch.
template <class Launch> struct EntryPoint;

template <class Kernel> struct EntryPoint<ItemLaunch<Kernel>> {
  ItemLaunch<Kernel> launch;

  // Left to choose, a compiler may take 32 lanes, and then keep an item's keys in memory.
  [[sycl::reqd_sub_group_size(kSubGroup)]] void operator()(sycl::nd_item<1> item) const {
    const i64 index = launch.first + i64(item.get_global_id(0));
    const Kernel kernel = launch.kernel; // DPC++ breaks a copy up, so no pointer keeps it in memory
    if (index < launch.count) kernel(index);
  }
};

template <class Kernel> struct EntryPoint<GroupLaunch<Kernel>> {
  GroupLaunch<Kernel> launch;

  [[sycl::reqd_sub_group_size(kSubGroup)]] SEL_FN void operator()(sycl::nd_item<1> item) const {
    using Local = typename Kernel::Local;
    SyclGroup group(item, launch.first);
    launch.kernel(group,
                  *sycl::ext::oneapi::group_local_memory_for_overwrite<Local>(item.get_group()));
  }
};

// Shows DPC++ each launch that the back end can make, so that it emits a kernel of that name.
struct Emitter {
  sycl::handler &handler;

  void zero(void *, std::size_t) {}

  template <class Launch> void launch(const Launch &launch, std::size_t items, std::size_t size) {
    handler.parallel_for<Launch>(sycl::nd_range<1>(items, size), EntryPoint<Launch>{launch});
  }
};

} // namespace sel
