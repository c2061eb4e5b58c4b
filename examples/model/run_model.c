/* Runs a package on this program's own buffers and stream, and prints the start of each f32 output.
 * Each input comes from a file of its bytes, as NumPy's tofile writes them.
 *
 *   cc run_model.c -D__HIP_PLATFORM_AMD__ -I /opt/rocm/include -I ../../common/package/c \
 *     -L /opt/rocm/lib -L ../../build/lib -lamdhip64 -ltuner_model -o run_model
 *   LD_LIBRARY_PATH=../../build/lib ./run_model model.tar image.bin
 *
 * For CUDA, build it with nvcc and -DUSE_CUDA in place of ROCm's options. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tuner_model.h"

#ifdef USE_CUDA
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define UPLOAD(to, from, bytes, stream) cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream)
#define DOWNLOAD UPLOAD
#else
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define UPLOAD hipMemcpyHtoDAsync
#define DOWNLOAD hipMemcpyDtoHAsync
#endif

static void require(int ok, const char* what) {
  if (ok) return;
  fprintf(stderr, "run_model: %s\n", what);
  exit(1);
}

static void* upload(const char* path, size_t bytes, GPU(Stream_t) stream) {
  void* host = malloc(bytes + 1);
  FILE* file = fopen(path, "rb");
  require(file && fread(host, 1, bytes + 1, file) == bytes, "an input's file has the wrong size");
  fclose(file);
  void* device = NULL;
  require(!GPU(Malloc)(&device, bytes) && !UPLOAD(device, host, bytes, stream) &&
              !GPU(StreamSynchronize)(stream),
          "cannot upload an input");
  free(host);
  return device;
}

static void print(const tuner_tensor* tensor, void* device, GPU(Stream_t) stream) {
  float values[10];
  const size_t bytes = tensor->bytes < sizeof values ? tensor->bytes : sizeof values;
  require(!DOWNLOAD(values, device, bytes, stream) && !GPU(StreamSynchronize)(stream),
          "the run failed");
  printf("%s:", tensor->name);
  for (size_t i = 0; strcmp(tensor->type, "f32") == 0 && i < bytes / sizeof *values; ++i) {
    printf(" %g", values[i]);
  }
  printf("\n");
}

int main(int argc, char** argv) {
  require(argc >= 2, "usage: run_model PACKAGE INPUT...");
  tuner_model* model = NULL;
  if (tuner_model_load(argv[1], TUNER_CURRENT_DEVICE, &model)) require(0, tuner_last_error());
  fputs(tuner_model_notes(model), stderr);
  const size_t input_count = tuner_model_input_count(model);
  const size_t output_count = tuner_model_output_count(model);
  require((size_t)argc == 2 + input_count, "give one file for each input");

  GPU(Stream_t) stream = NULL;
  require(!GPU(StreamCreateWithFlags)(&stream, GPU(StreamNonBlocking)), "cannot make a stream");
  void** inputs = calloc(input_count + output_count, sizeof *inputs);
  void** outputs = inputs + input_count;
  for (size_t i = 0; i < input_count; ++i) {
    inputs[i] = upload(argv[2 + i], tuner_model_input(model, i)->bytes, stream);
  }
  for (size_t i = 0; i < output_count; ++i) {
    require(!GPU(Malloc)(&outputs[i], tuner_model_output(model, i)->bytes), "out of memory");
  }

  /* This only queues the work. What follows on the stream sees the outputs. */
  if (tuner_model_run(model, (const void* const*)inputs, outputs, stream)) {
    require(0, tuner_last_error());
  }
  for (size_t i = 0; i < output_count; ++i) print(tuner_model_output(model, i), outputs[i], stream);

  for (size_t i = 0; i < input_count + output_count; ++i) GPU(Free)(inputs[i]);
  free(inputs);
  tuner_model_free(model);
  return GPU(StreamDestroy)(stream) ? 1 : 0;
}
