// Draws three frames of four quads into a framebuffer object, with surfaceless EGL. K counts draws from 0.
//   --uniform=K   draw K has another colour
//   --setting=K   draw K has another depth function, which alters no pixel since there is no depth test
//   --texel       the texture, which each frame's last draw samples, has another texel
//   --other-ids   every object has another name

#include <EGL/egl.h>
#include <EGL/eglext.h>
#include <GLES3/gl3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { kSize = 64, kFrames = 3, kDrawsPerFrame = 4 };

static const char kVertexShader[] =
    "#version 300 es\n"
    "layout(location = 0) in vec2 corner;\n"
    "uniform vec2 shift;\n"
    "void main() { gl_Position = vec4(corner + shift, 0.0, 1.0); }\n";
static const char kPlainShader[] =
    "#version 300 es\n"
    "precision highp float;\n"
    "uniform vec4 tint;\n"
    "out vec4 color;\n"
    "void main() { color = tint; }\n";
static const char kTexturedShader[] =
    "#version 300 es\n"
    "precision highp float;\n"
    "uniform vec4 tint;\n"
    "uniform sampler2D pattern;\n"
    "out vec4 color;\n"
    "void main() { color = tint * texture(pattern, gl_FragCoord.xy / 8.0); }\n";

static void Require(int holds, const char* what) {
  if (holds) return;
  fprintf(stderr, "gl_scene: %s\n", what);
  exit(1);
}

// The number after the flag, 0 for a flag without one, or -1.
static int Flag(char** words, const char* flag) {
  for (; *words != NULL; ++words) {
    if (strncmp(*words, flag, strlen(flag)) == 0) return atoi(*words + strlen(flag));
  }
  return -1;
}

static GLuint MakeProgram(const char* fragment_shader) {
  const GLuint program = glCreateProgram();
  const char* sources[] = {kVertexShader, fragment_shader};
  for (int stage = 0; stage < 2; ++stage) {
    const GLuint shader = glCreateShader(stage == 0 ? GL_VERTEX_SHADER : GL_FRAGMENT_SHADER);
    glShaderSource(shader, 1, &sources[stage], NULL);
    glCompileShader(shader);
    glAttachShader(program, shader);
  }
  GLint is_linked = 0;
  glLinkProgram(program);
  glGetProgramiv(program, GL_LINK_STATUS, &is_linked);
  Require(is_linked, "a program does not link");
  return program;
}

static GLuint MakeTarget(void) {
  GLuint framebuffer = 0;
  GLuint storage = 0;
  glGenRenderbuffers(1, &storage);
  glBindRenderbuffer(GL_RENDERBUFFER, storage);
  glRenderbufferStorage(GL_RENDERBUFFER, GL_RGBA8, kSize, kSize);
  glGenFramebuffers(1, &framebuffer);
  glBindFramebuffer(GL_FRAMEBUFFER, framebuffer);
  glFramebufferRenderbuffer(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_RENDERBUFFER, storage);
  return framebuffer;
}

static void Upload(int has_other_texel) {
  const float corners[] = {0, 0, 0.75F, 0, 0, 0.75F, 0.75F, 0.75F};
  const GLubyte texels[] = {has_other_texel ? 0 : 255, 255, 255, 255, 99, 99, 99, 255};
  GLuint buffer = 0;
  GLuint texture = 0;
  glGenBuffers(1, &buffer);
  glBindBuffer(GL_ARRAY_BUFFER, buffer);
  glBufferData(GL_ARRAY_BUFFER, sizeof corners, corners, GL_STATIC_DRAW);
  glVertexAttribPointer(0, 2, GL_FLOAT, GL_FALSE, 0, NULL);
  glEnableVertexAttribArray(0);
  glGenTextures(1, &texture);
  glBindTexture(GL_TEXTURE_2D, texture);
  glTexImage2D(GL_TEXTURE_2D, 0, GL_RGBA8, 2, 1, 0, GL_RGBA, GL_UNSIGNED_BYTE, texels);
  glTexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
}

int main(int argc, char** argv) {
  (void)argc;
  const EGLDisplay display = eglGetPlatformDisplay(EGL_PLATFORM_SURFACELESS_MESA, EGL_DEFAULT_DISPLAY, NULL);
  Require(eglInitialize(display, NULL, NULL), "there is no EGL display");
  const EGLint wanted[] = {EGL_SURFACE_TYPE, EGL_PBUFFER_BIT, EGL_RENDERABLE_TYPE, EGL_OPENGL_ES3_BIT, EGL_RED_SIZE, 8,
                           EGL_NONE};
  EGLConfig config = NULL;
  EGLint configs = 0;
  Require(eglChooseConfig(display, wanted, &config, 1, &configs) && configs == 1, "there is no EGL configuration");
  const EGLSurface surface =
      eglCreatePbufferSurface(display, config, (EGLint[]){EGL_WIDTH, kSize, EGL_HEIGHT, kSize, EGL_NONE});
  const EGLContext context =
      eglCreateContext(display, config, EGL_NO_CONTEXT, (EGLint[]){EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE});
  Require(eglMakeCurrent(display, surface, surface, context), "there is no context");

  if (Flag(argv, "--other-ids") == 0) {
    MakeProgram(kPlainShader);
    MakeTarget();
    Upload(1);
  }
  const GLuint plain = MakeProgram(kPlainShader);
  const GLuint textured = MakeProgram(kTexturedShader);
  const GLuint target = MakeTarget();
  Upload(Flag(argv, "--texel") == 0);
  glViewport(0, 0, kSize, kSize);
  glClearColor(0, 0, 0.25F, 1);

  for (int frame = 0; frame < kFrames; ++frame) {
    glBindFramebuffer(GL_FRAMEBUFFER, target);
    glClear(GL_COLOR_BUFFER_BIT);
    for (int quad = 0; quad < kDrawsPerFrame; ++quad) {
      const int draw = frame * kDrawsPerFrame + quad;
      const GLuint program = quad == kDrawsPerFrame - 1 ? textured : plain;
      const float red = draw == Flag(argv, "--uniform=") ? 0 : 1;
      glUseProgram(program);
      glUniform2f(glGetUniformLocation(program, "shift"), quad % 2 ? 0.125F : -0.875F, quad / 2 ? 0.125F : -0.875F);
      glUniform4f(glGetUniformLocation(program, "tint"), red, 0.25F * (float)quad, 0.5F * (float)frame, 1);
      glDepthFunc(draw == Flag(argv, "--setting=") ? GL_GREATER : GL_LESS);
      glDrawArrays(GL_TRIANGLE_STRIP, 0, 4);
    }
    glBindFramebuffer(GL_DRAW_FRAMEBUFFER, 0);
    glBlitFramebuffer(0, 0, kSize, kSize, 0, 0, kSize, kSize, GL_COLOR_BUFFER_BIT, GL_NEAREST);
    eglSwapBuffers(display, surface);
  }
  Require(glGetError() == GL_NO_ERROR, "GL reports an error");
  eglMakeCurrent(display, EGL_NO_SURFACE, EGL_NO_SURFACE, EGL_NO_CONTEXT);
  return 0;
}
