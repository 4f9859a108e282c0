"""What a Vulkan draw saw, and when it ran."""

import struct

import pytest
from vulkan_calls import GRAPHICS, UNIFORM_BUFFER, Capture, Flags, add_scene, clear_value, extension, scene, spirv

LEVELS = ("call", "shader", "uniform", "resource", "state")

# A change to the scene, and the only level that may show it.
CHANGES = {
    "vertices": (6, "call"),
    "fragment": (spirv(9), "shader"),
    "entry": ("other", "shader"),
    "constant": (8, "shader"),
    "pushed": (0.5, "uniform"),
    "stride": (16, "resource"),
    "vertex_offset": (4, "resource"),
    "uniform_size": (128, "resource"),
    "dynamic_offset": (256, "resource"),
    "texture_width": (16, "resource"),
    "filter": ("VK_FILTER_LINEAR", "resource"),
    "cull": (1, "state"),
    "depth_test": (False, "state"),
    "viewport": (32.0, "state"),
    "back_reference": (2, "state"),
    "target_width": (32, "state"),
    "red": (0.2000001, "state"),
    "depth": (0.5, "state"),
    "groups": (5, "state"),
    "compute": (spirv(9), "state"),
    "storage_size": (48, "state"),
    "copied": (8, "state"),
    "pushed_past_layout": (1.0, None),
    "unread_vertex_offset": (4, None),
    "unread_index_offset": (4, None),
    "unread_set_size": (128, None),
    "unread_line_width": (2.0, None),
    "replaced_viewport": (2.0, None),
    "beside_depth": (7.0, None),
    "compile_ns": (200, None),
    "name": ("sea", None),
}


def states(assay, trace, levels=LEVELS):
    """Equal states have one id."""
    return assay.rows(trace, f"select {', '.join(f'{level}_id' for level in levels)} from draw order by id")


def fields(assay, trace, ordinal=0):
    return {row["field"]: row["value"] for row in assay.json("draws", trace, "--at", str(ordinal))["rows"]}


def caveats(assay, *traces):
    return assay.run("replay", *traces).stderr


@pytest.mark.parametrize("old", [True, False], ids=["0.9.18", "1.0"])
def test_each_change_shows_at_its_own_level_only(assay, tmp_path, old):
    capture = scene(old=old)
    for name, (value, _) in CHANGES.items():
        add_scene(capture, **{name: value})
    base, *changed = states(assay, capture.save(tmp_path / "a.jsonl", "a.shaders"))
    found = {
        name: [level for level, a, b in zip(LEVELS, base, row, strict=True) if a != b]
        for name, row in zip(CHANGES, changed, strict=True)
    }
    not_in_text = {"constant", "pushed"} if old else set()
    assert found == {name: [level] if level and name not in not_in_text else [] for name, (_, level) in CHANGES.items()}


def test_fields_are_spelled_alike_in_both_layouts_and_hold_no_handles(assay):
    old, new = fields(assay, scene(old=True).text()), fields(assay, scene(first_handle=5000).text())
    assert (old.pop("push constant 0"), new.pop("push constant 0")) == ("set", "0.25")
    assert old.pop("fragment").replace("of 4 bytes", "= 0x7") == new.pop("fragment")
    assert old == new
    assert (
        new.items()
        >= {
            "function": "vkCmdDraw",
            "vertexCount": "3",
            "vertex layout.binding 0.stride": "12",
            "vertex buffers.binding 0.buffer.usage": "128",
            "set 0.binding 1[0].imageView.image.extent.width": "8",
            "pipeline.rasterizationState.cullMode": "2",
            "pipeline.depthStencilState.depthTestEnable": "1",
            "dynamic.viewports 0.width": "64.5",
            "dynamic.back.reference": "1",
            "dynamic.front.reference": "9",
            "pass.clearValues 0.color": "0.2 0 0 1",
            "pass.clearValues 1.depth": "1",
            "earlier work.1.groupCountX": "4",
        }.items()
    )


def test_draws_are_numbered_as_they_are_submitted(assay):
    capture = Capture()
    first, second, secondary, unsubmitted = (capture.begin() for _ in range(4))
    one, two, three = first.draw(1, thread=7), second.draw(2), secondary.draw(3)
    unsubmitted.draw(99)
    second.execute(secondary)
    early = capture.submit(second, first)
    capture.submit(first, result="VK_ERROR_OUT_OF_DEVICE_MEMORY")
    capture.present()
    capture.call("vkBeginCommandBuffer", commandBuffer=first.handle)
    four = first("DrawMultiEXT", pVertexInfo=[{"vertexCount": 1}, {"vertexCount": 3}])
    batch = {"pCommandBufferInfos": [{"commandBuffer": first.handle}]}
    late = capture.call("vkQueueSubmit2KHR", queue=capture.handle(), pSubmits=[batch])
    sql = "select count, call, submit_call, frame, context_id, tid from draw join thread using (utid) order by draw.id"
    assert assay.rows(capture.text(), sql) == [
        (2, two, early, 0, 0, 1),
        (3, three, early, 0, 0, 1),
        (1, one, early, 0, 0, 7),
        (4, four, late, 1, 1, 1),
    ]


def test_a_frame_marker_ends_a_frame_unless_a_present_just_did(assay):
    capture = Capture()
    marker = '{"frame":{"marker_type":"EndMarker","frame_number":1}}'
    commands = capture.begin()
    commands.draw()
    capture.submit(commands)
    capture.present()
    capture.lines.append(marker)
    capture.submit(commands, commands)
    capture.lines.append(marker)
    assert assay.rows(capture.text(), "select draws, calls from frame order by id") == [(1, 5), (2, 1)]


def test_a_reset_empties_only_its_own_buffers(assay):
    capture = Capture()
    buffers = [capture.begin(pool) for pool in (50, 60, 60)]
    for count, commands in enumerate(buffers):
        commands.draw(count)
    capture.call("vkResetCommandPool", commandPool=50)
    capture.call("vkResetCommandBuffer", commandBuffer=buffers[1].handle)
    capture.submit(*buffers)
    assert assay.rows(capture.text(), "select count from draw") == [(2,)]
    assert assay.judge(capture.text()) == ("fail", {"lost_state": 2})


def test_labels_nest_across_queues_and_buffers(assay):
    capture = Capture()
    pipeline = capture.pipeline()
    primary, secondary, later = (capture.begin() for _ in range(3))
    secondary("DebugMarkerBeginEXT", pMarkerInfo={"pMarkerName": "sky"})
    secondary.bind(pipeline)
    secondary.draw()
    secondary("DebugMarkerEndEXT")
    primary("BeginDebugUtilsLabelEXT", pLabelInfo={"pLabelName": "scene"})
    primary.execute(secondary)
    later.draw()
    later("EndDebugUtilsLabelEXT")
    capture.call("vkDebugMarkerSetObjectNameEXT", pNameInfo={"object": pipeline, "pObjectName": "clouds"})
    capture.call("vkQueueBeginDebugUtilsLabelEXT", queue=capture.queue, pLabelInfo={"pLabelName": "frame"})
    capture.submit(primary, later)
    capture.call("vkQueueEndDebugUtilsLabelEXT", queue=capture.queue)
    capture.submit(later)
    assert assay.rows(capture.text(), "select markers, label, shader_id is null from draw order by id") == [
        ("frame/scene/sky", "clouds", True),
        ("frame/scene", None, True),
        (None, None, True),
    ]


def test_a_set_is_read_at_submission_however_it_was_filled(assay):
    capture = Capture()
    layout = capture.set_layout(UNIFORM_BUFFER, UNIFORM_BUFFER)
    written, overflowed, copied, templated = sets = [capture.descriptor_set(layout) for _ in range(4)]
    commands = capture.begin()
    for each in sets:
        commands.bind_sets(each)
        commands.draw()
    push = {"dstBinding": 0, "descriptorType": UNIFORM_BUFFER, "pBufferInfo": capture.buffer_infos(16, 32)}
    pushed_layout = capture.create("PipelineLayout", pSetLayouts=[layout])
    commands("PushDescriptorSetKHR", pipelineBindPoint=GRAPHICS, layout=pushed_layout, set=0, pDescriptorWrites=[push])
    commands.draw()

    capture.write(written, 0, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(16))
    capture.write(written, 1, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(32))
    capture.write(overflowed, 0, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(16, 32))
    capture.call(
        "vkUpdateDescriptorSets", pDescriptorCopies=[{"srcSet": written, "dstSet": copied, "descriptorCount": 2}]
    )
    entries = [{"dstBinding": at, "descriptorCount": 1, "descriptorType": UNIFORM_BUFFER} for at in (1, 0)]
    template = capture.create("DescriptorUpdateTemplate", pDescriptorUpdateEntries=entries)
    data = {"bufferInfos": capture.buffer_infos(32, 16)}
    capture.call(
        "vkUpdateDescriptorSetWithTemplate", descriptorSet=templated, descriptorUpdateTemplate=template, pData=data
    )
    template = capture.create("DescriptorUpdateTemplate", pDescriptorUpdateEntries=entries, pipelineBindPoint=GRAPHICS)
    commands.bind_sets(capture.descriptor_set(layout))
    commands(
        "PushDescriptorSetWithTemplateKHR", descriptorUpdateTemplate=template, layout=pushed_layout, set=0, pData=data
    )
    commands.draw()
    capture.submit(commands)
    capture.write(written, 1, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(48))
    capture.submit(commands)
    first, *others = states(assay, capture.text(), ["resource"])
    assert [each == first for each in others] == [True] * 5 + [False] + [True] * 5


@pytest.mark.parametrize("old", [True, False], ids=["0.9.18", "1.0"])
def test_what_only_the_old_layout_lacks_is_a_caveat_only_there(assay, old):
    capture = scene(old=old)
    template = capture.create(
        "DescriptorUpdateTemplate", pDescriptorUpdateEntries=[{"descriptorCount": 1, "descriptorType": UNIFORM_BUFFER}]
    )
    data = {"pBufferInfo": None} if old else {"bufferInfos": capture.buffer_infos(16)}
    capture.call(
        "vkUpdateDescriptorSetWithTemplate",
        descriptorSet=capture.handle(),
        descriptorUpdateTemplate=template,
        pData=data,
    )
    notes = caveats(assay, assay.file(capture.text()))
    assert [gap in notes for gap in ("push constants", "specialization", "templates", "sixth decimal")] == [old] * 4


def test_a_secondary_draws_in_the_pass_of_its_primary(assay):
    capture = Capture()
    primary, secondary = capture.begin(), capture.begin()
    secondary.draw()
    for operation, red in (("CLEAR", 0.5), ("CLEAR", 0.25), ("LOAD", 0.5), ("LOAD", 0.25)):
        attachment = {"imageView": capture.view(8), "loadOp": f"VK_ATTACHMENT_LOAD_OP_{operation}"}
        attachment["clearValue"] = clear_value(red, 0.0, 0.0, 1.0)
        primary("BeginRenderingKHR", pRenderingInfo={"pColorAttachments": [attachment]})
        primary.execute(secondary)
        primary("EndRenderingKHR")
    capture.submit(primary)
    half, quarter, loaded, loaded_too = states(assay, capture.text(), ["state"])
    assert len({half, quarter, loaded}) == 3
    assert loaded == loaded_too


def test_work_stays_in_the_state_until_the_next_run(assay):
    capture = Capture()
    commands = capture.begin()
    for last in (1, 2, 1):
        for groups in [1] * 300 + [last]:
            commands("Dispatch", groupCountX=groups)
        commands.draw()
        commands.draw()
    capture.submit(commands)
    first, *others = states(assay, capture.text(), ["state"])
    assert [each == first for each in others] == [True, False, False, True, True]
    assert "no draw follows" not in caveats(assay, assay.file(capture.text()))
    commands("Dispatch", groupCountX=1)
    capture.submit(commands)
    assert "no draw follows" in caveats(assay, assay.file(capture.text()))


def test_a_pipeline_has_the_parts_of_its_libraries(assay):
    capture = Capture()
    vertex = {"pStages": [capture.stage("VERTEX", spirv(1))], "pRasterizationState": {"cullMode": Flags(2)}}
    fragment = {"pStages": [capture.stage("FRAGMENT", spirv(2))]}
    libraries = [capture.pipeline(flags=Flags(0x800), **part) for part in (vertex, fragment)]
    whole = capture.pipeline(**vertex | {"pStages": vertex["pStages"] + fragment["pStages"]})
    linked = [
        capture.pipeline(pNext=extension("PIPELINE_LIBRARY_CREATE_INFO_KHR", pLibraries=some))
        for some in (libraries, libraries[1:])
    ]
    commands = capture.begin()
    for pipeline in (whole, *linked):
        commands.bind(pipeline)
        commands.draw()
    capture.submit(commands)
    of_whole, of_both, of_one = states(assay, capture.text(), ["shader", "state"])
    assert of_both == of_whole
    assert not set(of_one) & set(of_whole)


def test_an_indirect_draw_has_its_buffers_as_resources(assay):
    capture = Capture()
    commands = capture.begin()
    for size, offset in ((64, 0), (128, 0), (64, 16)):
        commands("DrawIndirect", buffer=capture.create("Buffer", size=size), offset=offset, drawCount=1)
    capture.submit(commands)
    base, larger, moved = states(assay, capture.text(), ["call", "resource"])
    assert [[a == b for a, b in zip(base, other, strict=True)] for other in (larger, moved)] == [
        [True, False],
        [False, True],
    ]
    assert "indirect draws" in caveats(assay, assay.file(capture.text()))


def test_only_calls_that_are_known_to_be_harmless_go_unmentioned(assay):
    capture = scene()
    for name in ("vkCmdPipelineBarrier2KHR", "vkCmdBindShadersEXT", "vkCmdSetSomethingNew", "vkGetFenceStatus"):
        capture.call(name)
    sql = "select function from graphics_call where effect = 'unmodelled' order by 1"
    assert assay.rows(capture.text(), sql) == [("vkCmdBindShadersEXT",), ("vkCmdSetSomethingNew",)]


@pytest.mark.parametrize("folder", [".", "{}_shaders", "{}-shaders", "{}"])
def test_extracted_modules_are_found(assay, tmp_path, folder):
    a = scene().save(tmp_path / "one/a.jsonl", folder.format("a"))
    b = scene(fragment=spirv(9)).save(tmp_path / "two/b.jsonl", folder.format("b"))
    report = assay.json("replay", a, b, status=(1,))
    assert report["field"] == "fragment"
    assert "code of" not in str(report["caveats"])


def test_a_folder_that_two_captures_share_is_a_caveat_until_each_has_its_own(assay, tmp_path):
    one, other = scene(), scene(fragment=spirv(9))
    a, b = one.save(tmp_path / "a.jsonl", "shaders"), other.save(tmp_path / "b.jsonl", "shaders")
    assert "those of another capture" in caveats(assay, a, b)
    one.save(a, "a.shaders")
    other.save(b, "b.shaders")
    assert "another capture" not in assay.run("replay", a, b, status=(1,)).stderr


def test_a_file_that_is_not_the_module_is_not_used(assay, tmp_path):
    capture = scene()
    vertex, fragment, _ = capture.modules
    capture.modules[vertex] += b"more"
    capture.modules[fragment] = b"not code"
    trace = capture.save(tmp_path / "a.jsonl", "a.shaders")
    assert assay.judge(trace) == ("pass", {"mismatched_binary": 2})
    assert "the code of some shaders" in caveats(assay, trace)


def test_included_binaries_are_read_only_from_under_the_folder_of_the_trace(assay, tmp_path):
    capture = Capture()
    commands = capture.begin()
    for offset, name in enumerate(("a\\1.bin", "../1.bin", str(tmp_path / "1.bin"), "[Binary data]")):
        commands("PushConstants", offset=4 * offset, size=4, pValues=name)
    commands.draw()
    capture.submit(commands)
    trace = capture.save(tmp_path / "in/a.jsonl", "a")
    for folder in (tmp_path / "in/a", tmp_path):
        (folder / "1.bin").write_bytes(struct.pack("<f", 1.5))
    found = fields(assay, trace)
    assert [found[f"push constant {offset}"] for offset in (0, 4, 8, 12)] == ["1.5", "set", "set", "set"]
