"""The timer, and the stacks that it finds."""

import errno
import platform
import re
import subprocess
import time

import pytest
from captured import Captured

CLOCK_MONOTONIC_COARSE = 6


def test_samples_have_their_threads_zone_and_stack(assay, programs):
    assert programs.scenario("spin-and-sleep", ASSAY_CAPTURE_SAMPLE_HZ=100) == [0]
    assert "declared 10.0 ms" in assay.text("samples", programs.trace, "--by", "zone")
    sql = """select z.name, caller_frame.name from sample s join slice z on z.id = s.slice_id
        join stack_profile_callsite leaf on leaf.id = s.callsite_id
        join stack_profile_frame leaf_frame on leaf_frame.id = leaf.frame_id
        join stack_profile_callsite caller on caller.id = leaf.parent_id
        join stack_profile_frame caller_frame on caller_frame.id = caller.frame_id
        where leaf_frame.name like '%Spin' group by 1, 2 order by 1"""
    found = [(zone, caller.split("::")[-1]) for zone, caller in assay.rows(programs.trace, sql)]
    assert found == [("first", "OnFirstThread"), ("second", "OnSecondThread")]


def test_without_the_option_there_are_none(programs):
    programs.scenario("deep-stack")
    assert Captured(programs.trace).all("sample") == []


def test_frames_agree_with_binutils_and_deep_stacks_keep_their_inner_end(programs):
    programs.scenario("deep-stack", ASSAY_CAPTURE_SAMPLE_HZ=1_000_000)
    captured, binary = Captured(programs.trace), (programs.binaries / "capture_scenarios").resolve()
    stack = next(stack for stack in captured.stacks if "Spin" in (stack[-1].function or ""))
    assert len(stack) == 128
    assert all("Descend" in frame.function for frame in stack[:-1])
    build_id = re.search(r"Build ID: (\w+)", subprocess.check_output(["readelf", "-n", binary], text=True))[1]
    assert {(frame.path, frame.build_id) for frame in stack} == {(str(binary), build_id)}
    symbols = [line.split() for line in subprocess.check_output(["nm", "-S", binary], text=True).splitlines()]
    extents = {words[3]: (int(words[0], 16), int(words[1], 16)) for words in symbols if len(words) == 4}
    assert all(0 <= frame.address - extents[frame.function][0] < extents[frame.function][1] for frame in stack)

    # The rate that is declared is the one that the kernel can give.
    [hertz] = {each.for_samples.timebase.frequency for each in captured.all("defaults")} - {0}
    assert hertz == round(1 / time.clock_getres(CLOCK_MONOTONIC_COARSE))


@pytest.mark.skipif(platform.machine() != "x86_64", reason="it is written in x86 assembly")
def test_a_wild_frame_pointer_gives_only_the_innermost_frame(programs):
    programs.scenario("wild-frame-pointer", ASSAY_CAPTURE_SAMPLE_HZ=1000)
    stacks = [stack for stack in Captured(programs.trace).stacks if "WildFrame" in (stack[-1].function or "")]
    assert any(len(stack) == 1 for stack in stacks)
    assert all(frame.path for stack in stacks for frame in stack)


@pytest.mark.parametrize(("has_handler", "error"), [(1, errno.EBUSY), (0, 0)])
def test_the_programs_own_handler_is_respected(programs, has_handler, error):
    assert programs.scenario("start-sampling", "own", has_handler, ASSAY_CAPTURE="") == [error, 1]
    assert programs.files() == ([] if error else ["own"])
