"""Writes Vulkan calls as gfxrecon-convert does, in the layout of 0.9.18 or that of 1.0."""

import itertools
import json
import struct

GRAPHICS, COMPUTE = "VK_PIPELINE_BIND_POINT_GRAPHICS", "VK_PIPELINE_BIND_POINT_COMPUTE"
UNIFORM_BUFFER = "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER"
SPIRV_MAGIC = struct.pack("<I", 0x07230203)


class Flags(int):
    pass


def spirv(word):
    return SPIRV_MAGIC + struct.pack("<I", word)


def clear_value(*floats):
    """The converter prints every member of the union."""
    bits = list(struct.unpack("<4I", struct.pack("<4f", *floats)))
    return {"color": {"float32": floats, "uint32": bits}, "depthStencil": {"depth": floats[0], "stencil": bits[1]}}


def extension(kind, **members):
    return {"sType": f"VK_STRUCTURE_TYPE_{kind}", **members}


class Capture:
    def __init__(self, *, old=False, first_handle=1):
        self.old = old
        self.handles = itertools.count(first_handle)
        self.modules = {}
        version = {"json-version": "0.8.0", "gfxrecon-version": "0.9.18"} if old else {"gfxrecon-version": "1.0.4"}
        self.lines = [json.dumps({"header": {"source-path": "a.gfxr", **version}})]
        self.queue = self.handle()

    def handle(self):
        return next(self.handles)

    def spell(self, value):
        match value:
            case dict():
                return "{" + ",".join(f'"{key}":{self.spell(each)}' for key, each in value.items()) + "}"
            case list() | tuple():
                return "[" + ",".join(map(self.spell, value)) + "]"
            case Flags():
                return str(int(value)) if self.old else f'"{value:#010x}"'
            case bool():
                return json.dumps(int(value) if self.old else value)
            case float():
                return f"{value:f}" if self.old else repr(struct.unpack("f", struct.pack("f", value))[0])
            case bytes():
                return f'"{0x7FFC0000 + len(self.lines):#x}"' if self.old else self.spell(list(value))
        return json.dumps(value)

    def call(self, name, *, thread=1, result="VK_SUCCESS", **args):
        """Gives its index."""
        body = {"name": name, "return": result, "args": args}
        record = {"vkFunc": body} if self.old else {"function": body | {"thread": thread}}
        self.lines.append(self.spell({"index": len(self.lines), **record}))
        return len(self.lines) - 1

    def create(self, kind, result=None, **info):
        handle = self.handle()
        self.call(f"vkCreate{kind}", pCreateInfo=info, **{result or f"p{kind}": handle})
        return handle

    def module(self, code):
        handle = self.create("ShaderModule", codeSize=len(code), pCode="0x7ffc" if self.old else "[Binary data]")
        self.modules[handle] = code
        return handle

    def stage(self, name, code, entry="main", constants=None):
        module = self.module(code)
        return {
            "stage": f"VK_SHADER_STAGE_{name}_BIT",
            "module": module,
            "pName": entry,
            "pSpecializationInfo": constants,
        }

    def pipeline(self, kind="Graphics", **info):
        handle = self.handle()
        self.call(f"vkCreate{kind}Pipelines", pCreateInfos=[info], pPipelines=[handle])
        return handle

    def view(self, width, kind="R8G8B8A8_UNORM"):
        image = self.create("Image", format=f"VK_FORMAT_{kind}", extent={"width": width, "height": 8})
        return self.create("ImageView", "pView", image=image)

    def set_layout(self, *types):
        bindings = [{"binding": at, "descriptorType": kind, "descriptorCount": 1} for at, kind in enumerate(types)]
        return self.create("DescriptorSetLayout", "pSetLayout", pBindings=bindings)

    def descriptor_set(self, layout):
        handle = self.handle()
        self.call("vkAllocateDescriptorSets", pAllocateInfo={"pSetLayouts": [layout]}, pDescriptorSets=[handle])
        return handle

    def buffer_infos(self, *sizes):
        return [{"buffer": self.create("Buffer", size=size), "offset": 0, "range": 16} for size in sizes]

    def write(self, target, binding, kind, **infos):
        write = {"dstSet": target, "dstBinding": binding, "dstArrayElement": 0, "descriptorType": kind, **infos}
        self.call("vkUpdateDescriptorSets", pDescriptorWrites=[write])

    def begin(self, pool=0):
        commands = Commands(self, self.handle())
        self.call("vkAllocateCommandBuffers", pAllocateInfo={"commandPool": pool}, pCommandBuffers=[commands.handle])
        self.call("vkBeginCommandBuffer", commandBuffer=commands.handle)
        return commands

    def submit(self, *buffers, queue=None, **options):
        batch = {"pCommandBuffers": [each.handle for each in buffers]}
        return self.call("vkQueueSubmit", queue=queue or self.queue, pSubmits=[batch], **options)

    def present(self):
        return self.call("vkQueuePresentKHR", queue=self.queue)

    def text(self):
        return "\n".join(self.lines) + "\n"

    def save(self, path, modules=None):
        """With `modules`, extracts the shaders to that folder beside it."""
        path.parent.mkdir(exist_ok=True)
        path.write_text(self.text())
        if modules:
            (path.parent / modules).mkdir(exist_ok=True)
            for handle, code in self.modules.items():
                (path.parent / modules / f"sh{handle}").write_bytes(code)
        return path


class Commands:
    def __init__(self, capture, handle):
        self.capture, self.handle = capture, handle

    def __call__(self, name, **args):
        return self.capture.call(f"vkCmd{name}", commandBuffer=self.handle, **args)

    def draw(self, count=3, **options):
        return self("Draw", vertexCount=count, instanceCount=1, firstVertex=0, firstInstance=0, **options)

    def bind(self, pipeline, point=GRAPHICS):
        self("BindPipeline", pipelineBindPoint=point, pipeline=pipeline)

    def bind_sets(self, *sets, first=0, offsets=(), point=GRAPHICS):
        self(
            "BindDescriptorSets", pipelineBindPoint=point, firstSet=first, pDescriptorSets=sets, pDynamicOffsets=offsets
        )

    def execute(self, *buffers):
        self("ExecuteCommands", pCommandBuffers=[each.handle for each in buffers])


SCENE = {
    "vertices": 3,
    "fragment": spirv(2),
    "entry": "main",
    "constant": 7,
    "pushed": 0.25,
    "pushed_past_layout": 0.0,
    "stride": 12,
    "vertex_offset": 0,
    "unread_vertex_offset": 0,
    "unread_index_offset": 0,
    "uniform_size": 64,
    "dynamic_offset": 0,
    "unread_set_size": 64,
    "texture_width": 8,
    "filter": "VK_FILTER_NEAREST",
    "cull": 2,
    "depth_test": True,
    "compile_ns": 100,
    "viewport": 64.5,
    "replaced_viewport": 1.0,
    "unread_line_width": 1.0,
    "back_reference": 1,
    "target_width": 64,
    "red": 0.2,
    "depth": 1.0,
    "beside_depth": 0.0,
    "groups": 4,
    "compute": spirv(3),
    "storage_size": 32,
    "copied": 16,
    "name": "sky",
}


def add_scene(capture, **changes):
    """One draw on a queue of its own, with new objects of every kind. `changes` replace the values of SCENE."""
    assert changes.keys() <= SCENE.keys()
    given = SCENE | changes
    plain = capture.set_layout(UNIFORM_BUFFER)
    types = (UNIFORM_BUFFER + "_DYNAMIC", "VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER")
    mixed = capture.set_layout(*types)
    used, unread, storage = (capture.descriptor_set(each) for each in (mixed, plain, plain))
    sampler = capture.create("Sampler", magFilter=given["filter"])
    capture.write(used, 0, types[0], pBufferInfo=capture.buffer_infos(given["uniform_size"]))
    capture.write(
        used, 1, types[1], pImageInfo=[{"sampler": sampler, "imageView": capture.view(given["texture_width"])}]
    )
    capture.write(unread, 0, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(given["unread_set_size"]))
    capture.write(storage, 0, UNIFORM_BUFFER, pBufferInfo=capture.buffer_infos(given["storage_size"]))

    formats = ("R8G8B8A8_UNORM", "D32_SFLOAT")
    attachments = [{"format": f"VK_FORMAT_{each}", "loadOp": "VK_ATTACHMENT_LOAD_OP_CLEAR"} for each in formats]
    render_pass = capture.create("RenderPass", pAttachments=attachments)
    views = [capture.view(given["target_width"], each) for each in formats]
    framebuffer = capture.create("Framebuffer", renderPass=render_pass, pAttachments=views)

    entries = [{"constantID": 5, "offset": 0, "size": 4}]
    constants = {"pMapEntries": entries, "dataSize": 4, "pData": struct.pack("<I", given["constant"])}
    pipeline = capture.pipeline(
        pNext=extension("PIPELINE_CREATION_FEEDBACK_CREATE_INFO", duration=given["compile_ns"]),
        pStages=[
            capture.stage("VERTEX", spirv(1)),
            capture.stage("FRAGMENT", given["fragment"], given["entry"], constants),
        ],
        pVertexInputState={"pVertexBindingDescriptions": [{"binding": 0, "stride": given["stride"]}]},
        pViewportState={"pViewports": [{"width": given["replaced_viewport"]}]},
        pRasterizationState={"cullMode": Flags(given["cull"]), "lineWidth": 1.0},
        pDepthStencilState={"depthTestEnable": given["depth_test"]},
        pDynamicState={"pDynamicStates": ["VK_DYNAMIC_STATE_VIEWPORT", "VK_DYNAMIC_STATE_STENCIL_REFERENCE"]},
        layout=capture.create("PipelineLayout", pSetLayouts=[mixed], pPushConstantRanges=[{"offset": 0, "size": 4}]),
        renderPass=render_pass,
    )
    capture.call("vkSetDebugUtilsObjectNameEXT", pNameInfo={"objectHandle": pipeline, "pObjectName": given["name"]})
    buffer = capture.create("Buffer", size=256, usage=Flags(0x80))

    commands = capture.begin()
    commands("CopyBuffer", srcBuffer=buffer, dstBuffer=buffer, pRegions=[{"size": given["copied"]}])
    commands.bind(capture.pipeline("Compute", stage=capture.stage("COMPUTE", given["compute"])), COMPUTE)
    commands.bind_sets(storage, point=COMPUTE)
    commands("Dispatch", groupCountX=given["groups"])
    clears = [clear_value(given["red"], 0.0, 0.0, 1.0), clear_value(given["depth"], *[given["beside_depth"]] * 3)]
    commands(
        "BeginRenderPass",
        pRenderPassBegin={"renderPass": render_pass, "framebuffer": framebuffer, "pClearValues": clears},
    )
    commands.bind(pipeline)
    commands.bind_sets(used, unread, offsets=[given["dynamic_offset"]])
    offsets = [given["vertex_offset"], given["unread_vertex_offset"]]
    commands("BindVertexBuffers", firstBinding=0, pBuffers=[buffer, buffer], pOffsets=offsets)
    commands("BindIndexBuffer", buffer=buffer, offset=given["unread_index_offset"])
    commands(
        "PushConstants", offset=0, size=8, pValues=struct.pack("<2f", given["pushed"], given["pushed_past_layout"])
    )
    commands("SetViewport", firstViewport=0, pViewports=[{"width": given["viewport"]}])
    commands("SetLineWidth", lineWidth=given["unread_line_width"])
    commands("SetStencilReference", faceMask=Flags(2), reference=given["back_reference"])
    commands("SetStencilReference", faceMask=Flags(1), reference=9)
    commands.draw(given["vertices"])
    commands("EndRenderPass")
    capture.submit(commands, queue=capture.handle())
    return capture


def scene(*, old=False, first_handle=1, **changes):
    return add_scene(Capture(old=old, first_handle=first_handle), **changes)
