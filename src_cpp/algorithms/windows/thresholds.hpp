// core/tuning.hpp says what the names in these formulas mean.
#pragma once

#include "core/tuning.hpp"

namespace sel {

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

// In host_square, a tile's results = host_square_lines * (host_square_bytes / bytes).
SEL_THRESHOLD(host_square_lines, 32);
SEL_THRESHOLD(host_square_bytes, 2048);

// In host_ranked, a tile has elements >= host_ranked_tile, and in a filter also elements >=
// host_ranked_ratio * (those of a window).
SEL_THRESHOLD(host_ranked_tile, 4096);
SEL_THRESHOLD(host_ranked_ratio, 8);

} // namespace sel
