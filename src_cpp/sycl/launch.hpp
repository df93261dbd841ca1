// The SYCL back end: kernels/group.hpp's interface, and launches chained by events.
#pragma once

#include "kernels/group.hpp"

#include <sycl/sycl.hpp>
#include <vector>

namespace sel {

class SyclGroup {
public:
  SyclGroup(sycl::nd_item<1> item, i64 first) : item_(item), first_(first) {}

  i64 index() const { return first_ + i64(item_.get_group(0)); }
  int size() const { return int(item_.get_local_range(0)); }
  int id() const { return sub_group() * kSubGroup + lane(); }
  int sub_group() const { return int(lanes().get_group_linear_id()); }
  int lane() const { return int(lanes().get_local_linear_id()); }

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
};

template <class Kernel> struct ItemLaunch {
  Kernel kernel;
  i64 first;
  i64 count;

  void operator()(sycl::nd_item<1> item) const {
    const i64 index = first + i64(item.get_global_id(0));
    if (index < count) kernel(index);
  }
};

template <class Kernel> struct GroupLaunch {
  Kernel kernel;
  sycl::local_accessor<typename Kernel::Local> local;
  i64 first;

  [[sycl::reqd_sub_group_size(kSubGroup)]] void operator()(sycl::nd_item<1> item) const {
    SyclGroup group(item, first);
    kernel(group, local[0]);
  }
};

struct Sycl {
  static constexpr i64 kMaxGroups = 1 << 22; // keeps a launch's ids within 31 bits

  sycl::queue &queue;
  std::vector<sycl::event> events; // what the next command waits for

  template <class Command> void submit(Command command) {
    events = {queue.submit([&](sycl::handler &handler) {
      handler.depends_on(events);
      command(handler);
    })};
  }

  void zero(void *at, i64 bytes) {
    submit([&](sycl::handler &handler) { handler.memset(at, 0, bytes); });
  }

  template <class Kernel> void items(const Kernel &kernel, i64 count) {
    constexpr i64 kSize = 128;
    for (i64 first = 0; first < count; first += kMaxGroups * kSize) {
      const size_t items = round_up(least(count - first, kMaxGroups * kSize), kSize);
      submit([&](sycl::handler &handler) {
        handler.parallel_for(sycl::nd_range<1>(items, kSize),
                             ItemLaunch<Kernel>{kernel, first, count});
      });
    }
  }

  template <class Kernel> void groups(const Kernel &kernel, i64 count, int size) {
    static_assert(sizeof(typename Kernel::Local) <= kLocalBytes);
    for (i64 first = 0; first < count; first += kMaxGroups) {
      submit([&](sycl::handler &handler) {
        handler.parallel_for(sycl::nd_range<1>(least(count - first, kMaxGroups) * size, size),
                             GroupLaunch<Kernel>{kernel, {1, handler}, first});
      });
    }
  }
};

} // namespace sel
