"""Each kind of GL state: a change to it is found, and another way to the same state is no change.

A case takes a capture and which of three runs it is. `usual` and `alike` must be the same, and `changed` must not.
"""

import pytest
from apitrace_data import Capture, Pointer

VERTEX = "in vec4 position;\nvoid main() { gl_Position = position; }"
CASES = {}


def case(level, field):
    def register(function):
        CASES[function.__name__] = (function, level, field)
        return function

    return register


def buffer(gl, name, data, target="GL_ARRAY_BUFFER"):
    gl.glBindBuffer(target=target, buffer=name)
    gl.glBufferData(target=target, size=len(data), data=data, usage="GL_STATIC_DRAW")


def write(gl, offset, data):
    gl.glBufferSubData(target="GL_ARRAY_BUFFER", offset=offset, size=len(data), data=data)


def attribute(gl, index=0, stride=0, pointer=None):
    gl.glVertexAttribPointer(
        index=index, size=2, type="GL_FLOAT", normalized="GL_FALSE", stride=stride, pointer=pointer
    )
    gl.glEnableVertexAttribArray(index=index)


def texture(gl, name, texels):
    gl.glBindTexture(target="GL_TEXTURE_2D", texture=name)
    shape = {"level": 0, "internalformat": "GL_RGBA8", "width": 4, "height": 4, "border": 0}
    gl.glTexImage2D(target="GL_TEXTURE_2D", **shape, format="GL_RGBA", type="GL_UNSIGNED_BYTE", pixels=texels)


def patch(gl, x, width, texels):
    box = {"xoffset": x, "yoffset": 0, "width": width, "height": 1}
    gl.glTexSubImage2D(target="GL_TEXTURE_2D", level=0, **box, format="GL_RED", type="GL_UNSIGNED_BYTE", pixels=texels)


def pick(run, usual, changed, alike):
    return {"usual": usual, "changed": changed, "alike": alike}[run]


def data(run, size=64):
    return (b"b" if run == "changed" else b"a") * size


@case("call", "instancecount")
def vendor_suffix(gl, run):
    if run == "alike":
        gl.glDrawArraysInstancedEXT(mode="GL_POINTS", start=0, count=3, primcount=2)
    else:
        gl.glDrawArraysInstanced(mode="GL_POINTS", first=0, count=3, instancecount=pick(run, 2, 5, 2))


@case("shader", "fragment")
def failed_link(gl, run):
    gl.program(1, VERTEX, "first")
    if run != "usual":
        gl.glShaderSource(shader=3, count=1, string=["second"], length=None)
        gl.glCompileShader(shader=3)
        gl.glLinkProgram(program=1)
        gl.glGetProgramiv(program=1, pname="GL_LINK_STATUS", params=[int(run == "changed")])


@case("shader", "fragment")
def pipeline(gl, run):
    name = pick(run, 1, 1, 7)
    gl.glCreateShaderProgramv(type="GL_FRAGMENT_SHADER", count=1, strings=[pick(run, "a", "b", "a")], result=name)
    gl.glUseProgramStages(pipeline=name, stages=2, program=name)
    gl.glBindProgramPipeline(pipeline=name)


@case("shader", "vertex")
def assembly_program(gl, run):
    gl.glBindProgramARB(target="GL_VERTEX_PROGRAM_ARB", program=pick(run, 1, 1, 4))
    text = pick(run, "!!ARBvp1.0 a", "!!ARBvp1.0 b", "!!ARBvp1.0 a")
    gl.glProgramStringARB(target="GL_VERTEX_PROGRAM_ARB", format="GL_PROGRAM_FORMAT_ASCII_ARB", len=12, string=text)
    gl.glEnable(cap="GL_VERTEX_PROGRAM_ARB")


@case("shader", "compute")
def program_binary(gl, run):
    gl.glProgramBinary(program=pick(run, 1, 1, 2), binaryFormat=1, binary=data(run), length=64)
    gl.glUseProgram(program=pick(run, 1, 1, 2))


@case("uniform", "weights[2]")
def uniform_array(gl, run):
    location = pick(run, 0, 0, 9)
    gl.program(1, VERTEX, "uniform float weights[3]; uniform vec2 unset;", weights=location, unset=20)
    if run == "alike":
        gl.glUniform2f(location=20, v0=0.0, v1=0.0)
        gl.glUniform1f(location=-1, v0=5.0)
        for element in (2, 1, 0):
            gl.glProgramUniform1f(program=1, location=location + element, v0=float(element))
    else:
        gl.glUniform1fv(location=location, count=3, value=[0.0, 1.0, pick(run, 2.0, 2.0000002, None)])


@case("uniform", "turn")
def explicit_location_and_transposition(gl, run):
    gl.program(1, VERTEX, "layout(location = 5) uniform mat2x3 turn;")
    values = [1.0, 4.0, 2.0, 5.0, 3.0, 6.0] if run == "alike" else [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]
    gl.glUniformMatrix2x3fv(location=5, count=1, transpose=run != "usual", value=values)


@case("uniform", "gain")
def zero_over_an_initializer(gl, run):
    gl.program(1, VERTEX, "uniform float gain = max(1.0, 2.0), offset;", gain=0, offset=1)
    if run != "usual":
        gl.glUniform1f(location=pick(run, None, 0, 1), v0=0.0)


@case("uniform", "fixed-function.GL_MODELVIEW")
def matrices(gl, run):
    if run == "alike":
        gl.glLoadMatrixf(m=[2.0, 0, 0, 0, 0, 2.0, 0, 0, 0, 0, 2.0, 0, 1.0, 0, 0, 1.0])
        gl.glPushMatrix()
        gl.glRotatef(angle=30.0, x=1.0, y=0.0, z=0.0)
        gl.glPopMatrix()
    else:
        for step in pick(run, ("glTranslatef", "glScalef"), ("glScalef", "glTranslatef"), None):
            gl.call(step, **dict(zip("xyz", (2.0, 2.0, 2.0) if step == "glScalef" else (1.0, 0.0, 0.0), strict=True)))


@case("resource", "attribute position.stride")
def vertex_layout(gl, run):
    index = pick(run, 0, 0, 3)
    gl.program(1, VERTEX, "")
    gl.glBindAttribLocation(program=1, index=index, name="position", fake=True)
    gl.glLinkProgram(program=1)
    buffer(gl, 1, b"a" * 64)
    if run != "alike":
        return attribute(gl, index, pick(run, 0, 16, None), Pointer(12))
    gl.glVertexArrayAttribFormat(
        vaobj=5, attribindex=index, size=2, type="GL_FLOAT", normalized=False, relativeoffset=4
    )
    gl.glVertexArrayAttribBinding(vaobj=5, attribindex=index, bindingindex=1)
    gl.glVertexArrayVertexBuffer(vaobj=5, bindingindex=1, buffer=1, offset=8, stride=8)
    gl.glEnableVertexArrayAttrib(vaobj=5, index=index)
    gl.glBindVertexArray(array=5)


@case("resource", "attribute 0.buffer.contents")
def overwritten_history(gl, run):
    buffer(gl, 1, pick(run, b"x", b"x", b"y") * 64)
    if run == "alike":
        write(gl, 10, b"z" * 30)
    write(gl, 0, b"a" * 32)
    write(gl, 32, data(run, 32))
    attribute(gl)


@case("resource", "attribute 0.buffer.contents")
def mapping(gl, run):
    buffer(gl, 1, b"x" * 64)
    if run == "alike":
        write(gl, 20, b"a" * 8)
    else:
        gl.glMapBufferRange(target="GL_ARRAY_BUFFER", offset=16, length=32, access=2, result=Pointer(0x7000))
        gl.memcpy(dest=Pointer(pick(run, 0x7004, 0x7008, None)), src=b"a" * 8, n=8, fake=True)
        gl.glUnmapBuffer(target="GL_ARRAY_BUFFER")
    attribute(gl)


@case("resource", "attribute 0.buffer.contents")
def copy_of_a_large_blob(gl, run):
    buffer(gl, 1, data(run, 3 << 20))
    if run == "alike":
        gl.glNamedBufferStorage(buffer=2, size=3 << 20, data=None, flags=0)
        gl.glCopyNamedBufferSubData(readBuffer=1, writeBuffer=2, readOffset=0, writeOffset=0, size=3 << 20)
        gl.glBindBuffer(target="GL_ARRAY_BUFFER", buffer=2)
    attribute(gl)


@case("resource", "attribute 0.buffer.contents")
def client_array(gl, run):
    if run == "alike":
        buffer(gl, 1, data(run))
    attribute(gl, pointer=None if run == "alike" else data(run))


@case("resource", "indices.contents")
def client_indices(gl, run):
    gl.glDrawElements(mode="GL_TRIANGLES", count=64, type="GL_UNSIGNED_BYTE", indices=data(run))
    if run == "alike":
        buffer(gl, 1, b"no indexed draw follows", "GL_ELEMENT_ARRAY_BUFFER")


@case("resource", "indirect buffer.contents")
def indirect(gl, run):
    buffer(gl, pick(run, 1, 1, 2), data(run), "GL_DRAW_INDIRECT_BUFFER")
    gl.glDrawArraysIndirect(mode="GL_TRIANGLES", indirect=None)


@case("resource", "uniform buffer 2.contents")
def uniform_block(gl, run):
    gl.program(1, VERTEX, "uniform Light { vec4 color; };")
    gl.glGetUniformBlockIndex(program=1, uniformBlockName="Light", result=pick(run, 0, 0, 4))
    gl.glUniformBlockBinding(program=1, uniformBlockIndex=pick(run, 0, 0, 4), uniformBlockBinding=2)
    buffer(gl, 1, pick(run, b"x", b"x", b"y") * 512)
    write(gl, pick(run, 0, 0, 256), data(run))
    gl.glBindBufferRange(target="GL_UNIFORM_BUFFER", index=2, buffer=1, offset=pick(run, 0, 0, 256), size=64)
    gl.glBindBufferBase(target="GL_UNIFORM_BUFFER", index=0, buffer=1)


@case("resource", "storage buffer 3.contents")
def storage_block(gl, run):
    gl.program(1, VERTEX, "layout(std430, binding = 3) readonly buffer Items { float items[]; };")
    buffer(gl, pick(run, 1, 1, 2), data(run))
    gl.glBindBuffersBase(target="GL_SHADER_STORAGE_BUFFER", first=2, count=2, buffers=[0, pick(run, 1, 1, 2)])


@case("resource", "texture 1 2D.level 0.contents")
def sampled_texture(gl, run):
    gl.program(1, VERTEX, "uniform highp sampler2D skin; // uniform sampler2D unused;", skin=0)
    gl.glUniform1i(location=0, v0=1)
    if run != "alike":
        gl.glActiveTexture(texture="GL_TEXTURE1")
        return texture(gl, 1, data(run))
    texture(gl, 1, b"on a unit that is not sampled")
    gl.glCreateTextures(target="GL_TEXTURE_2D", n=1, textures=[2])
    gl.glTextureStorage2D(texture=2, levels=1, internalformat="GL_RGBA8", width=4, height=4)
    box = {"xoffset": 0, "yoffset": 0, "width": 4, "height": 4}
    gl.glTextureSubImage2D(texture=2, level=0, **box, format="GL_RGBA", type="GL_UNSIGNED_BYTE", pixels=data(run))
    gl.glBindTextureUnit(unit=1, texture=2)


@case("resource", "texture 0 2D.level 0.contents")
def upload_from_a_buffer(gl, run):
    gl.glEnable(cap="GL_TEXTURE_2D")
    if run == "usual":
        return texture(gl, 1, data(run))
    buffer(gl, 1, b"x" * 256)
    write(gl, 128, data(run))
    gl.glBindBuffer(target="GL_PIXEL_UNPACK_BUFFER", buffer=1)
    texture(gl, 1, Pointer(128))


@case("resource", "texture 5 2D.level 0.contents")
def sampler_behind_a_macro(gl, run):
    gl.program(1, VERTEX, "#define TEXTURE(name) uniform sampler2D name\nTEXTURE(skin);")
    gl.glActiveTexture(texture="GL_TEXTURE5")
    texture(gl, pick(run, 1, 1, 2), data(run))


@case("resource", "texture 0 2D.level 0.contents")
def order_of_patches(gl, run):
    gl.glEnable(cap="GL_TEXTURE_2D")
    texture(gl, 1, None)
    patches = {"left": (0, 2, b"ll"), "middle": (1, 2, b"mm"), "right": (3, 1, b"r"), "covered": (0, 1, b"c")}
    for name in pick(run, "left middle right", "middle left right", "right covered left middle").split():
        patch(gl, *patches[name])


@case("resource", "texture 0 2D.sampler.GL_TEXTURE_WRAP_S")
def sampler_object(gl, run):
    gl.program(1, VERTEX, "uniform sampler2D skin;")
    texture(gl, 1, b"a" * 64)
    gl.glTexParameteri(target="GL_TEXTURE_2D", pname="GL_TEXTURE_WRAP_S", param="GL_CLAMP_TO_EDGE")
    if run != "usual":
        gl.glBindSampler(unit=0, sampler=1)
    if run == "alike":
        gl.glSamplerParameteri(sampler=1, pname="GL_TEXTURE_WRAP_S", param="GL_CLAMP_TO_EDGE")
        gl.glSamplerParameteri(sampler=1, pname="GL_TEXTURE_WRAP_T", param="GL_REPEAT")


@case("resource", "texture 0 2D.GL_TEXTURE_SWIZZLE_A")
def swizzle(gl, run):
    gl.glEnable(cap="GL_TEXTURE_2D")
    if run == "alike":
        return gl.glTexParameteri(target="GL_TEXTURE_2D", pname="GL_TEXTURE_SWIZZLE_A", param="GL_ONE")
    sources = [0x1903, 0x1904, 0x1905, pick(run, 1, 0, None)]
    gl.glTexParameteriv(target="GL_TEXTURE_2D", pname="GL_TEXTURE_SWIZZLE_RGBA", params=sources)


@case("resource", "image 1.binding.access")
def image_unit(gl, run):
    gl.program(1, VERTEX, "layout(binding = 1, rgba8) uniform image2D canvas;")
    texture(gl, pick(run, 1, 1, 2), None)
    access = pick(run, "GL_READ_ONLY", "GL_READ_WRITE", "GL_READ_ONLY")
    view = {"level": 0, "layered": "GL_FALSE", "layer": 0, "access": access, "format": "GL_RGBA8"}
    gl.glBindImageTexture(unit=1, texture=pick(run, 1, 1, 2), **view)


@case("resource", "vertices.contents")
def immediate_mode(gl, run):
    gl.glBegin(mode="GL_POINTS")
    if run == "alike":
        gl.glColor4ub(red=255, green=0, blue=0, alpha=255)
        gl.glVertex3fv(v=[1.0, 2.0, 0.0])
    else:
        gl.glColor3f(red=pick(run, 1.0, 0.5, None), green=0.0, blue=0.0)
        gl.glVertex2i(x=1, y=2)
    gl.glColor3f(red=1.0, green=1.0, blue=1.0)
    gl.glEnd()


@case("resource", "display list.contents")
def display_list(gl, run):
    name = pick(run, 1, 1, 8)
    gl.glEnable(cap="GL_TEXTURE_2D")
    texture(gl, name, b"a" * 64)
    texture(gl, name + 1, data(run))
    gl.glNewList(list=name, mode="GL_COMPILE")
    gl.glRecti(x1=0, y1=0, x2=1, y2=1)
    gl.glEndList()
    gl.glNewList(list=name + 1, mode="GL_COMPILE")
    for bound in (name, name + 1):
        gl.glBindTexture(target="GL_TEXTURE_2D", texture=bound)
        gl.glCallList(list=name)
    gl.glEndList()
    gl.glListBase(base=name)
    gl.glCallLists(n=1, type="GL_UNSIGNED_BYTE", lists=b"\x01")


@case("resource", "attribute 0.buffer.contents")
def share_group(gl, run):
    buffer(gl, 1, b"a" * 64)
    if run != "usual":
        shared = Pointer(0x10) if run == "alike" else None
        gl.glXCreateContext(dpy=Pointer(1), vis=None, shareList=shared, direct=True, result=Pointer(0x20))
        gl.make_current(0x20)
        gl.glBindBuffer(target="GL_ARRAY_BUFFER", buffer=1)
    attribute(gl)


@case("state", "GL_BLEND")
def context_of_another_thread(gl, run):
    gl.make_current(pick(run, 0x20, 0x10, 0x20), on_thread=1)
    if run != "usual":
        gl.glEnable(cap="GL_BLEND", on_thread=1)


@case("state", "GL_DITHER")
def defaults(gl, run):
    if run != "usual":
        gl.glDisable(cap="GL_DITHER")
    if run == "alike":
        gl.glEnable(cap="GL_DITHER")
        gl.glDisable(cap="GL_CULL_FACE")
        gl.glDepthFunc(func="GL_LESS")
        gl.glStencilOp(fail="GL_KEEP", zfail="GL_KEEP", zpass="GL_KEEP")
        gl.glLightfv(light="GL_LIGHT0", pname="GL_DIFFUSE", params=[1.0, 1.0, 1.0, 1.0])
        gl.glClearColor(red=1.0, green=0.0, blue=0.0, alpha=1.0)


@case("state", "GL_BLEND_DST_RGB[1]")
def blending_by_index(gl, run):
    if run == "alike":
        gl.glBlendFunci(buf=1, src="GL_ZERO", dst="GL_ZERO")
        gl.glBlendFuncSeparate(a="GL_ONE", b="GL_SRC_COLOR", c="GL_ONE", d="GL_SRC_COLOR")
    else:
        gl.glBlendFunc(sfactor="GL_ONE", dfactor="GL_SRC_COLOR")
    destination = pick(run, "GL_SRC_COLOR", "GL_ONE", "GL_SRC_COLOR")
    if run != "alike":
        gl.glBlendFuncSeparatei(buf=1, a="GL_ONE", b=destination, c="GL_ONE", d="GL_SRC_COLOR")


@case("state", "GL_BACK.GL_STENCIL_REF")
def stencil_by_face(gl, run):
    for face in pick(run, ["GL_FRONT_AND_BACK"], ["GL_FRONT"], ["GL_BACK", "GL_FRONT"]):
        gl.glStencilFuncSeparate(face=face, func="GL_ALWAYS", ref=1, mask=0xFFFFFFFF)


@case("state", "GL_LIGHT1.GL_POSITION")
def light_in_eye_coordinates(gl, run):
    gl.glTranslatef(x=pick(run, 0.0, 1.0, 1.0), y=0.0, z=0.0)
    gl.glLightfv(light="GL_LIGHT1", pname="GL_POSITION", params=[pick(run, 3.0, 3.0, 2.0), 0.0, 0.0, 1.0])
    gl.glLoadIdentity()


@case("state", "GL_LINE_WIDTH")
def saved_settings(gl, run):
    if run != "usual":
        gl.glPushAttrib(mask=pick(run, None, 0x2001, 0x2005))
        gl.glEnable(cap="GL_BLEND")
        gl.glColor3f(red=0.5, green=0.0, blue=0.0)
        gl.glLineWidth(width=2.0)
        gl.glPopAttrib()


@case("state", "framebuffer.GL_COLOR_ATTACHMENT0")
def attachment(gl, run):
    name = pick(run, 1, 1, 2)
    gl.glBindFramebuffer(target="GL_FRAMEBUFFER", framebuffer=name)
    gl.glNamedFramebufferRenderbuffer(framebuffer=name, attachment="GL_COLOR_ATTACHMENT0", kind=0, renderbuffer=name)
    gl.glBindRenderbuffer(target="GL_RENDERBUFFER", renderbuffer=name)
    gl.glRenderbufferStorageEXT(target="GL_RENDERBUFFER", internalformat="GL_RGBA8", width=pick(run, 8, 9, 8), height=8)


@case("state", "earlier work.1.GL_COLOR_CLEAR_VALUE")
def clear(gl, run):
    gl.glClearColor(red=pick(run, 0.5, 0.25, 0.5), green=0.0, blue=0.0, alpha=1.0)
    gl.glClearDepth(depth=pick(run, 1.0, 1.0, 0.5))
    gl.glClear(mask=0x4000)


@case("state", "earlier work.1.uniform.compute.step")
def dispatch(gl, run):
    gl.glCreateShaderProgramv(type="GL_COMPUTE_SHADER", count=1, strings=["uniform int step;"], result=1)
    gl.glGetUniformLocation(program=1, name="step", result=pick(run, 0, 0, 6))
    gl.glUseProgramStages(pipeline=1, stages=0x20, program=1)
    gl.glActiveShaderProgram(pipeline=1, program=1)
    gl.glBindProgramPipeline(pipeline=1)
    gl.glUniform1i(location=pick(run, 0, 0, 6), v0=pick(run, 1, 2, 1))
    gl.glDispatchCompute(x=1, y=1, z=1)


def record(play, run):
    gl = Capture()
    gl.make_current(0x10)
    play(gl, run)
    gl.draw()
    return gl.file()


@pytest.mark.parametrize("name", CASES)
def test_a_change_is_found_and_another_way_is_not(assay, name):
    play, level, field = CASES[name]
    usual, changed, alike = (assay.file(record(play, run)) for run in ("usual", "changed", "alike"))
    report = assay.json("replay", usual, changed, status=(1,))
    assert (report["first_divergent_draw"], report["divergent_level"], report["field"]) == (0, level, field)
    report = assay.json("replay", usual, alike, status=(0, 1))
    assert report["verdict"] == "same", report
    assert not any("not model" in str(caveat) for caveat in report["caveats"])
