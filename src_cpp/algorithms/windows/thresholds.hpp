// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

// slide is good if targets = 1, or size * targets <= slide_keys.
SEL_THRESHOLD(slide_keys, 64);
// ranked is good for a rolling window if size <= ranked_window. A longer one leaves a tile too few
// results.
SEL_THRESHOLD(ranked_window, 1920);
// wavelet keeps to workspace <= workspace_floor + input bytes * window_percent / 100.
SEL_THRESHOLD(window_percent, 18);

// host_slide is good if size * bytes <= host_slide_bytes.
SEL_THRESHOLD(host_slide_bytes, 512);
// A lane takes results = max(host_slide_run, host_slide_ratio * size), to repay filling its window.
SEL_THRESHOLD(host_slide_run, 256);
SEL_THRESHOLD(host_slide_ratio, 8);

// host_filter_network is good if cells * bytes <= host_network_bytes, where cells are those of the
// footprint.
SEL_THRESHOLD(host_network_bytes, 640);
// Its tiles have results = host_network_lines * (host_network_line_bytes / bytes).
SEL_THRESHOLD(host_network_lines, 32);
SEL_THRESHOLD(host_network_line_bytes, 2048);

// In host_ranked and host_ranked_filter, a tile has elements >= host_ranked_tile. In the second it
// also has elements >= host_ranked_ratio * (those of the window's box), but only half that ratio
// for the elements beyond host_ranked_large_tile.
SEL_THRESHOLD(host_ranked_tile, 4096);
SEL_THRESHOLD(host_ranked_ratio, 8);
SEL_THRESHOLD(host_ranked_large_tile, 65536);

// A round of ranked_filter aims for elements = ranked_round_percent of those that fit on chip.
SEL_THRESHOLD(ranked_round_percent, 80);

} // namespace sel
