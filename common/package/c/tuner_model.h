/* Runs a package that `tunectl compile` wrote. Link with -ltuner_model.
 *
 * The GPU's runtime is loaded when a package is, so neither ROCm nor CUDA is needed to build. No
 * call changes the thread's current device. A model does one run at a time: calls on it must not
 * overlap, and runs on different streams must be ordered. Different models are independent. */
#ifndef TUNER_MODEL_H_
#define TUNER_MODEL_H_

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tuner_model tuner_model;

/* The same numbers as tunectl's exit statuses. */
typedef enum tuner_status {
  TUNER_OK = 0,
  /* The device or its runtime failed, or the package failed its check. */
  TUNER_FAILED = 1,
  /* An argument is wrong, or the package is damaged or for another device. */
  TUNER_BAD_INPUT = 2
} tuner_status;

/* An input or an output. Its elements are dense and row-major. */
typedef struct tuner_tensor {
  /* As in the ONNX file. */
  const char* name;
  /* Such as "f32", "f16", "i64" or "bool". */
  const char* type;
  size_t rank;
  const int64_t* shape;
  size_t bytes;
} tuner_tensor;

/* Why this thread's last call failed. It is valid until the thread's next failure. */
const char* tuner_last_error(void);

/* For OpenCL, the first device that the package is for. */
#define TUNER_CURRENT_DEVICE (-1)

/* Puts the package on a device, given by its index in the package's runtime. On its first use with
 * that kind of device, the package checks itself. On failure *model is null. */
tuner_status tuner_model_load(const char* path, int device, tuner_model** model);

/* The same for OpenCL, in the context and on the device of an in-order cl_command_queue. */
tuner_status tuner_model_load_opencl(const char* path, void* queue, tuner_model** model);

/* Every run must have ended. A null model is ignored. */
void tuner_model_free(tuner_model* model);

/* Lines that say why it may run slower than it was tuned to, such as a missing library. Usually "".
 */
const char* tuner_model_notes(const tuner_model* model);

/* In the ONNX file's order. A tensor lives as long as its model, and is null past the end. */
size_t tuner_model_input_count(const tuner_model* model);
size_t tuner_model_output_count(const tuner_model* model);
const tuner_tensor* tuner_model_input(const tuner_model* model, size_t index);
const tuner_tensor* tuner_model_output(const tuner_model* model, size_t index);

/* Queues one run on a hipStream_t or cudaStream_t, and returns. A null stream is the default one,
 * and it may be capturing a graph. `inputs` and `outputs` hold a device pointer for each tensor.
 * They need no alignment, and may differ from run to run. After tuner_model_load_opencl, each is a
 * cl_mem and `stream` is a cl_command_queue of that context. */
tuner_status tuner_model_run(tuner_model* model, const void* const* inputs, void* const* outputs,
                             void* stream);

/* Runs on the host's memory, and returns when the outputs are written. */
tuner_status tuner_model_run_host(tuner_model* model, const void* const* inputs,
                                  void* const* outputs);

#ifdef __cplusplus
}
#endif

#endif
