"""The parts of tools/intel that judge what the simulator and the compiler say.

Intel's driver is not needed here. `make test-intel` runs the rest against planted faults.
"""

import json

import audit
import kernels
import pytest
from gpus import GPUS
from support import needs_sycl

compiler_report = pytest.importorskip("compiler_report")  # which needs platformdirs
Compiled = compiler_report.Compiled

IR = """
; OCL_asm0123_0000_OPT_{when}_PropagateCmpUniformity.ll
define spir_kernel void @count(ptr %data, {kind} %wanted) {{
  br label %body

body:                                             ; preds = %body, %0
  %last = phi {kind} [ undef, %0 ], [ {in_phi}, %body ]
  %value = load volatile {kind}, ptr %data
  store volatile {kind} {in_body}, ptr %data
  %same = {compare} {kind} %value, %wanted
  br i1 %same, label %{if_equal}, label %end

equal:                                            ; preds = %body
  store {kind} {if_equal_stores}, ptr %data
  br label %end

end:
  ret void
}}
"""
USES = {"in_phi": "%value", "in_body": "%value", "if_equal_stores": "%value"}


@pytest.mark.parametrize(
    ("compare", "if_equal", "replaced", "is_wrong"),
    [
        ("icmp eq", "body", "in_body", True),
        ("icmp eq", "body", "in_phi", False),
        ("icmp eq", "equal", "if_equal_stores", False),
        ("fcmp oeq", "equal", "if_equal_stores", True),
        ("fcmp fast ueq", "equal", "if_equal_stores", True),
    ],
)
def test_the_audit_tells_wrong_replacements_from_right_ones(compare, if_equal, replaced, is_wrong):
    kind = "i32" if compare.startswith("i") else "float"
    fixed = {"compare": compare, "if_equal": if_equal, "kind": kind}
    before = IR.format(when="before", **fixed, **USES)
    after = IR.format(when="after", **fixed, **USES | {replaced: "%wanted"})
    (found,) = audit.wrong_changes(before + after).values()
    assert ["%value" in change and "%wanted" in change for change in found] == [True] * is_wrong


@pytest.mark.parametrize(
    ("gpu", "name", "spill", "private", "complaint"),
    [
        ("max", "Sort<u64>", 2048, 0, None),
        ("iris-xe", "Sort<u32>", 0, 4096, None),
        ("a770", "Sort<u32>", 32, 0, "Arc A770: Sort<u32> uses 32 bytes"),
        ("b580", "Scan", 0, 32, "Arc B580: Scan uses 32 bytes"),
        ("max", "Sort<u8>", 2000, 64, "Max: Sort<u8> uses 2064"),
        ("iris-xe", "Sort<u8>", 4100, 0, "Iris Xe: Sort<u8> uses 4100"),
    ],
)
def test_the_report_holds_each_kernel_to_the_limits(gpu, name, spill, private, complaint):
    compiled = {f"Clean<u32,{n}>": Compiled(16, 0, 0) for n in range(9)}
    found = compiler_report.over_limits(GPUS[gpu], compiled | {name: Compiled(16, spill, private)})
    assert [complaint in text for text in found] == ([True] if complaint else [])


def test_the_report_allows_scratch_in_a_tenth_of_the_kernels():
    compiled = {f"Sort<u64,{n}>": Compiled(16, 32 * (n < 2), 0) for n in range(19)}
    assert compiler_report.over_limits(GPUS["a770"], compiled) == [
        "Arc A770: 2 of 19 kernels use scratch"
    ]


@needs_sycl
def test_a_kernel_counts_as_run_only_once_it_is_launched(tmp_path):
    only_compiled, *launched = kernels.runnable(GPUS["a770"])
    events = [{"event": "compiled", "kernel": only_compiled.symbol}]
    events += [{"event": "launch", "kernel": kernel.symbol} for kernel in launched]
    log = tmp_path / "log"
    log.write_text("".join(json.dumps(event) + "\n" for event in events))
    assert kernels.never_launched(GPUS["a770"], log) == [only_compiled]
    on_b580 = {kernel.name for kernel in kernels.never_launched(GPUS["b580"], log)}
    assert {"Reply<u32,double>", "TakeKernel<Pair<u64>>"} < on_b580
    assert not {"Reply<u64,float>", "TakeKernel<Pair<u32>>"} & on_b580
