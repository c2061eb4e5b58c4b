/* Runs the example model through the C library: on the host's memory, and on an OpenCL queue. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

#include "tuner_model.h"

#define REQUIRE(condition) \
  if (!(condition)) return fprintf(stderr, "%s: %s\n", #condition, tuner_last_error()), 1

static float image[3 * 12 * 12];
static float results[3][10];

static void print(const char* name, const float* values) {
  printf("%s:", name);
  for (int i = 0; i < 10; ++i) printf(" %g", values[i]);
  printf("\n");
}

int main(int argc, char** argv) {
  REQUIRE(argc == 2 && fread(image, sizeof image, 1, stdin) == 1);
  tuner_model* model = NULL;
  REQUIRE(tuner_model_load(argv[1], TUNER_CURRENT_DEVICE, &model) == TUNER_OK);
  const tuner_tensor* tensor = tuner_model_input(model, 0);
  REQUIRE(tensor->bytes == sizeof image && tensor->rank == 4 && tensor->shape[1] == 3);
  REQUIRE(tuner_model_input(model, 1) == NULL);
  const void* input = image;
  void* outputs[] = {results[0], results[1]};
  REQUIRE(tuner_model_run_host(model, NULL, outputs) == TUNER_BAD_INPUT);
  REQUIRE(tuner_model_run(model, &input, outputs, NULL) == TUNER_BAD_INPUT);
  REQUIRE(tuner_model_run_host(model, &input, outputs) == TUNER_OK);
  print("host", results[0]);
  tuner_model_free(model);

  cl_platform_id platform = NULL;
  cl_device_id device = NULL;
  REQUIRE(!clGetPlatformIDs(1, &platform, NULL));
  REQUIRE(!clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
  input = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof image, image, NULL);
  for (int i = 0; i < 2; ++i) outputs[i] = clCreateBuffer(context, 0, sizeof *results, NULL, NULL);
  REQUIRE(tuner_model_load_opencl(argv[1], queue, &model) == TUNER_OK);
  REQUIRE(tuner_model_run(model, &input, outputs, queue) == TUNER_OK);
  REQUIRE(!clEnqueueReadBuffer(queue, outputs[0], CL_TRUE, 0, sizeof *results, results[2], 0, NULL,
                               NULL));
  print("queue", results[2]);
  tuner_model_free(model);
  return 0;
}
