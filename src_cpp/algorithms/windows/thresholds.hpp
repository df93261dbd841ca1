// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// ranked takes only a band of each window if size > ranked_window, since whole ones would leave a
// tile too few results. It is then good if targets * (size + 10000) <= ranked_band_work.
SEL_THRESHOLD(ranked_window, 1600);
SEL_THRESHOLD(ranked_band_work, 42000);
// wavelet keeps to workspace <= workspace_floor + input bytes * window_percent / 100.
SEL_THRESHOLD(window_percent, 18);

// host_slide is good if size * bytes <= host_slide_bytes.
SEL_THRESHOLD(host_slide_bytes, 512);
// A lane takes results = max(host_slide_run, host_slide_ratio * size), to repay filling its window.
SEL_THRESHOLD(host_slide_run, 256);
SEL_THRESHOLD(host_slide_ratio, 8);

// host_filter_network is good if cells * (bytes + 3) <= host_network_work, where cells are those of
// the footprint. For a mode, or a footprint that is no box, its rival is slower, and the limit is
// half as much again.
SEL_THRESHOLD(host_network_work, 580);
// Its tiles have results = host_network_lines * (host_network_line_bytes / bytes).
SEL_THRESHOLD(host_network_lines, 32);
SEL_THRESHOLD(host_network_line_bytes, 2048);

// In host_ranked, a tile has elements >= host_ranked_tile.
SEL_THRESHOLD(host_ranked_tile, 4096);
// In host_ranked_filter, a tile has elements = host_filter_ratio * (those of the window's box), but
// at least host_filter_tile. Beyond host_filter_large_tile, it grows half as fast, to save memory.
SEL_THRESHOLD(host_filter_ratio, 6);
SEL_THRESHOLD(host_filter_tile, 1024);
SEL_THRESHOLD(host_filter_large_tile, 262144);

// A round of ranked_filter aims for elements = ranked_round_percent of those that fit on chip.
SEL_THRESHOLD(ranked_round_percent, 80);

} // namespace sel
