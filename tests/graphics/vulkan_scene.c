// Draws into an image, with no window. Usage: vulkan_scene VERTEX.spv FIRST.spv SECOND.spv COUNT
//
// One command buffer is submitted twice. It draws 3 and then COUNT vertices with the fragment shader FIRST, and 9 with
// SECOND, which is labelled.
#include <stdio.h>
#include <stdlib.h>
#include <vulkan/vulkan.h>

#define CHECK(call)                        \
  do {                                     \
    if ((call) != VK_SUCCESS) Fail(#call); \
  } while (0)

enum { kSide = 16 };
static const VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
static const VkRect2D kArea = {.extent = {kSide, kSide}};

static VkInstance instance;
static VkDevice device;

static void Fail(const char* what) {
  fprintf(stderr, "failed: %s\n", what);
  exit(1);
}

static void OpenDevice(void) {
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application = {VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance_info = {VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application,
                                              .enabledExtensionCount = 1, .ppEnabledExtensionNames = &extension};
  CHECK(vkCreateInstance(&instance_info, NULL, &instance));
  uint32_t count = 1;
  VkPhysicalDevice physical;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, &physical));
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1,
                                         .pQueuePriorities = &priority};
  const VkPhysicalDeviceVulkan13Features features = {VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                                     .dynamicRendering = VK_TRUE};
  const VkDeviceCreateInfo info = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &features, .queueCreateInfoCount = 1,
                                   .pQueueCreateInfos = &queue};
  CHECK(vkCreateDevice(physical, &info, NULL, &device));
}

static VkImageView MakeTarget(void) {
  const VkImageCreateInfo info = {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                  .imageType = VK_IMAGE_TYPE_2D,
                                  .format = kFormat,
                                  .extent = {kSide, kSide, 1},
                                  .mipLevels = 1,
                                  .arrayLayers = 1,
                                  .samples = VK_SAMPLE_COUNT_1_BIT,
                                  .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
  VkImage image;
  CHECK(vkCreateImage(device, &info, NULL, &image));
  VkMemoryRequirements needs;
  vkGetImageMemoryRequirements(device, image, &needs);
  const VkMemoryAllocateInfo allocation = {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &allocation, NULL, &memory));
  CHECK(vkBindImageMemory(device, image, memory, 0));
  const VkImageViewCreateInfo view_info = {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, .image = image,
                                           .viewType = VK_IMAGE_VIEW_TYPE_2D, .format = kFormat,
                                           .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  VkImageView view;
  CHECK(vkCreateImageView(device, &view_info, NULL, &view));
  return view;
}

static VkPipelineShaderStageCreateInfo LoadStage(VkShaderStageFlagBits stage, const char* path) {
  static uint32_t code[4096];
  FILE* file = fopen(path, "rb");
  if (file == NULL) Fail(path);
  const VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                         .codeSize = fread(code, 1, sizeof(code), file), .pCode = code};
  fclose(file);
  VkPipelineShaderStageCreateInfo result = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, .stage = stage,
                                            .pName = "main"};
  CHECK(vkCreateShaderModule(device, &info, NULL, &result.module));
  return result;
}

static VkPipeline MakePipeline(const char* vertex, const char* fragment) {
  const VkPipelineLayoutCreateInfo layout_info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  VkPipelineLayout layout;
  CHECK(vkCreatePipelineLayout(device, &layout_info, NULL, &layout));
  const VkPipelineShaderStageCreateInfo stages[] = {LoadStage(VK_SHADER_STAGE_VERTEX_BIT, vertex),
                                                    LoadStage(VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
  const VkPipelineRenderingCreateInfo rendering = {VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                   .colorAttachmentCount = 1, .pColorAttachmentFormats = &kFormat};
  const VkPipelineVertexInputStateCreateInfo input = {.sType =
                                                          VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO};
  const VkPipelineInputAssemblyStateCreateInfo assembly = {VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                           .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST};
  const VkViewport viewport = {0, 0, kSide, kSide, 0, 1};
  const VkPipelineViewportStateCreateInfo viewports = {VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
                                                       .viewportCount = 1, .pViewports = &viewport, .scissorCount = 1,
                                                       .pScissors = &kArea};
  const VkPipelineRasterizationStateCreateInfo raster = {VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                                                         .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples = {VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                        .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  const VkPipelineColorBlendAttachmentState unblended = {.colorWriteMask = 0xf};
  const VkPipelineColorBlendStateCreateInfo blend = {VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                     .attachmentCount = 1, .pAttachments = &unblended};
  const VkGraphicsPipelineCreateInfo info = {VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                             &rendering,
                                             .stageCount = 2,
                                             .pStages = stages,
                                             .pVertexInputState = &input,
                                             .pInputAssemblyState = &assembly,
                                             .pViewportState = &viewports,
                                             .pRasterizationState = &raster,
                                             .pMultisampleState = &samples,
                                             .pColorBlendState = &blend,
                                             .layout = layout};
  VkPipeline pipeline;
  CHECK(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, NULL, &pipeline));
  return pipeline;
}

static VkCommandBuffer BeginCommands(void) {
  const VkCommandPoolCreateInfo pool_info = {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
  VkCommandBufferAllocateInfo allocation = {VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &pool_info, NULL, &allocation.commandPool));
  VkCommandBuffer commands;
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
  const VkCommandBufferBeginInfo begin = {.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  return commands;
}

#define EXTENSION(name) ((PFN_##name)vkGetInstanceProcAddr(instance, #name))

static VkCommandBuffer Record(VkPipeline first, VkPipeline second, uint32_t count) {
  const VkRenderingAttachmentInfo target = {
      VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO, .imageView = MakeTarget(), .imageLayout = VK_IMAGE_LAYOUT_GENERAL,
      .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR, .clearValue.color.float32 = {0.25F, 0, 0, 1}};
  const VkRenderingInfo rendering = {VK_STRUCTURE_TYPE_RENDERING_INFO, .renderArea = kArea, .layerCount = 1,
                                     .colorAttachmentCount = 1, .pColorAttachments = &target};
  const VkDebugUtilsLabelEXT label = {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = "overlay"};
  VkCommandBuffer commands = BeginCommands();
  vkCmdBeginRendering(commands, &rendering);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, first);
  vkCmdDraw(commands, 3, 1, 0, 0);
  vkCmdDraw(commands, count, 1, 0, 0);
  EXTENSION(vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, second);
  vkCmdDraw(commands, 9, 1, 0, 0);
  EXTENSION(vkCmdEndDebugUtilsLabelEXT)(commands);
  vkCmdEndRendering(commands);
  CHECK(vkEndCommandBuffer(commands));
  return commands;
}

int main(int argc, char** argv) {
  if (argc != 5) Fail("usage");
  OpenDevice();
  VkPipeline first = MakePipeline(argv[1], argv[2]);
  VkPipeline second = MakePipeline(argv[1], argv[3]);
  const VkDebugUtilsObjectNameInfoEXT name = {VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT,
                                              .objectType = VK_OBJECT_TYPE_PIPELINE, .objectHandle = (uint64_t)second,
                                              .pObjectName = "text"};
  CHECK(EXTENSION(vkSetDebugUtilsObjectNameEXT)(device, &name));
  VkCommandBuffer commands = Record(first, second, (uint32_t)atoi(argv[4]));

  VkQueue queue;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit = {VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  for (int round = 0; round < 2; ++round) {
    CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
    CHECK(vkQueueWaitIdle(queue));
  }
  vkDestroyDevice(device, NULL);
  vkDestroyInstance(instance, NULL);
  return 0;
}
