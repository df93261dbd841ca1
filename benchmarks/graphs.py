"""Short calls on CUDA tensors, whole and inside a CUDA graph, beside the peers, for report.py."""

import cases
import measure
import torch
from cases import Case, Run
from measure import Device, Options, Sample, excused

REPEATS = 20  # calls in one graph
PEERS = ("torch", "CUB", "FlashInfer")  # CuPy's calls would not go to the capturing stream


def in_a_graph(device: Device, run: Run) -> float:
    """The milliseconds of one call, among several that a graph replays."""
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(REPEATS):
            run()
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times = []
    for _ in range(7):
        start.record()
        graph.replay()
        end.record()
        device.first.wait()
        times.append(start.elapsed_time(end) / REPEATS)
    return float(min(times))


def run_case(device: Device, case: Case, peers: tuple[str, ...]) -> dict[str, object]:
    sample = Sample(device, case)
    sample.check(case)
    ours, theirs = sample.contest(case, device.clock(3, 0.005), peers)
    whole = {"ours": ours, "peers": theirs}
    ours, theirs = in_a_graph(device, sample.ours(case)), {}
    for name, run in sample.peers(case, peers).items():
        with excused(name, case):
            theirs[name] = in_a_graph(device, run)
    times = {"ours": ours, **theirs}
    print(f"{case.title:60}", *(f"{name} {1e3 * t:.1f}" for name, t in times.items()), flush=True)
    return {"title": case.title, "whole": whole, "graph": {"ours": ours, "peers": theirs}}


def main() -> None:
    options = Options.parser(__doc__).parse_args(namespace=Options(device="cuda"))
    chosen = [case for case in cases.IN_GRAPHS if options.selects(case.title)]
    with options.steering():
        for device in options.devices():
            rows = [run_case(device, case, () if options.ours else PEERS) for case in chosen]
            if path := options.path(device, "graphs"):
                measure.save(path, {"rows": rows})


if __name__ == "__main__":
    main()
