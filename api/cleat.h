// cleat's C API. It follows the C++ one, whose headers say more about each call.
//
// - A function that can fail returns a status: NULL on success, otherwise a handle for the caller to release. A handle
//   that it was to create is then NULL.
// - Arguments are only borrowed for the call. Handles keep alive what they need, so they may be released in any order,
//   and releasing NULL does nothing.
// - In a struct that the caller fills, 0 or NULL stands for the default. `reserved` is where a later release will take
//   further fields, and must be NULL.
// - A struct that the library fills comes by pointer, and a list of them as pointers that end with NULL, so that a
//   later release can append fields.
// - A handle that a function takes as const serves any number of threads at once.
#ifndef CLEAT_H
#define CLEAT_H

#include <cleat/opencl.hpp> // Plain C.

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// The library's version, such as "1.2.3".
const char* cleat_version(void);

// Statuses

typedef struct cleat_status cleat_status;

typedef int32_t cleat_code;
enum {
    CLEAT_OK = 0,
    CLEAT_INVALID_ARGUMENT = 1, ///< A descriptor, option, name or pointer is wrong, or past a stated limit.
    CLEAT_INVALID_PACK = 2,     ///< The memory, queue or prepared value of a run does not fit. Nothing was enqueued.
    CLEAT_UNSUPPORTED = 3,      ///< The device, the forced variant or the compiled programs cannot do this.
    CLEAT_BUILD_FAILED = 4,     ///< The driver refused a program. The message carries the compiler's log.
    CLEAT_OUT_OF_MEMORY = 5,    ///< The driver or the host could not allocate.
    CLEAT_OPENCL = 6,           ///< Any other OpenCL call failed.
    CLEAT_INTERNAL = 7          ///< Anything else, which is a bug in cleat.
};

/// CLEAT_OK for NULL.
cleat_code cleat_status_code(const cleat_status* status);
/// Empty for NULL. It lives as long as the status.
const char* cleat_status_message(const cleat_status* status);
void cleat_status_release(cleat_status* status);

// Descriptors

typedef int32_t cleat_data_type;
enum {
    CLEAT_F32 = 0,
    CLEAT_F16 = 1,
    CLEAT_BF16 = 2,
    CLEAT_U8 = 3,
    CLEAT_S8 = 4,
    CLEAT_S16 = 5,
    CLEAT_S32 = 6,
    CLEAT_S64 = 7
};

/// An integer `q` stands for `scale (q - zero_point)`. Each list has no values, one, or one for each index of `axis`.
typedef struct cleat_quantization {
    const float* scales;
    size_t scale_count;
    const int32_t* zero_points;
    size_t zero_point_count;
    int64_t axis;
} cleat_quantization;

enum {
    CLEAT_TENSOR_CONSTANT = 1,     ///< The values are the same on every run, so prepare may pack them ahead.
    CLEAT_TENSOR_CHANNELS_LAST = 2 ///< In place of strides: dense, with axis 1 innermost.
};

/// A tensor without its memory.
typedef struct cleat_tensor_info {
    cleat_data_type type;
    uint32_t flags; ///< CLEAT_TENSOR_...
    size_t rank;
    const int64_t* shape;   ///< Outermost first, in ONNX's logical order.
    const int64_t* strides; ///< In elements. By default dense, with the last axis innermost.
    size_t alignment;       ///< Of every byte offset bound to this descriptor. By default 16.
    cleat_quantization quantization;
    const void* reserved;
} cleat_tensor_info;

/// From the first byte of the first element to the last byte of the last one.
cleat_status* cleat_tensor_bytes(const cleat_tensor_info* info, size_t* bytes);

// The catalog

enum {
    CLEAT_SLOT_OPTIONAL = 1,
    CLEAT_SLOT_NUMBERED = 2, ///< A name such as "src" stands for the slots "src0", "src1", ...
    CLEAT_SLOT_PER_AXIS = 4, ///< It may be quantized per axis.
    CLEAT_SLOT_STATE = 8     ///< An output that is also read. Its descriptor is given, and never inferred.
};

typedef struct cleat_slot_info {
    const char* name;
    const char* help;
    uint32_t flags;                 ///< CLEAT_SLOT_...
    const char* const* in_place_of; ///< For an output: the inputs whose memory it may take over.
    /// For a status, what it reports, such as "index out of range"; else empty. A status is an optional s64 [2]: the
    /// row-major position of the first bad element and its value, or -1 and 0.
    const char* fault;
} cleat_slot_info;

typedef struct cleat_option_info {
    const char* name;
    const char* help;
    const char* syntax;        ///< Such as "INT", "INT,..." or "max|avg|l2".
    const char* default_value; ///< Empty where leaving the option out has a meaning of its own.
} cleat_option_info;

/// One kind of operator. It lives as long as the library.
typedef struct cleat_declaration {
    const char* name;
    const char* summary;
    const char* types;     ///< For people: the element types that it takes,
    const char* workspace; ///< when it needs a workspace,
    const char* limits;    ///< and its own limits and corner cases.
    const cleat_slot_info* const* inputs;
    const cleat_slot_info* const* outputs;
    const cleat_option_info* const* options;
    const char* const* variants;
} cleat_declaration;

/// Every operator, sorted by name.
cleat_status* cleat_catalog(const cleat_declaration* const** declarations);
/// Fails for an unknown name, suggesting the nearest.
cleat_status* cleat_find_operator(const char* name, const cleat_declaration** declaration);

// Calls

typedef struct cleat_operand {
    const char* slot;
    const cleat_tensor_info* info;
} cleat_operand;

/// Such as {"strides", "2,2"}. Lists are comma-separated.
typedef struct cleat_option {
    const char* name;
    const char* value;
} cleat_option;

/// An operator by name, with its descriptors and options.
typedef struct cleat_call {
    const char* name;
    const cleat_operand* operands;
    size_t operand_count;
    const cleat_option* options;
    size_t option_count;
    const void* reserved;
} cleat_call;

typedef struct cleat_operands cleat_operands;

/// The descriptors of all outputs, optional ones included. An output among the call's operands settles what the inputs
/// leave open, such as the type that "copy" casts to.
cleat_status* cleat_infer(const cleat_call* call, cleat_operands** outputs);
/// They live as long as the handle. NULL for NULL.
const cleat_operand* const* cleat_operands_list(const cleat_operands* operands);
void cleat_operands_release(cleat_operands* operands);

/// Whether cleat_configure would accept the call. It needs no device.
cleat_status* cleat_validate(const cleat_call* call);

// Contexts

/// One device of the host's OpenCL context, and the programs compiled for it.
typedef struct cleat_context cleat_context;

/// Where compiled programs are kept for later processes: in a folder, or by the host. With neither, in the user's
/// cache folder. An entry that is lost or damaged costs only a rebuild.
typedef struct cleat_store {
    const char* folder;
    size_t max_bytes; ///< Of the folder's entries. By default 256 MiB.
    /// Returns the size of the entry, or 0 if there is none, and copies it to `entry` if it fits in `room`.
    size_t (*load)(void* host, const char* key, void* entry, size_t room);
    void (*save)(void* host, const char* key, const void* entry, size_t size);
    /// For those two, which several threads may call at once for as long as the context or one of its operators lives.
    void* host;
    const void* reserved;
} cleat_store;

/// Retains both OpenCL handles. The context keeps no programs beyond its own life.
cleat_status* cleat_context_create(cl_context opencl, cl_device_id device, cleat_context** context);
cleat_status* cleat_context_create_with_store(cl_context opencl, cl_device_id device, const cleat_store* store,
                                              cleat_context** context);
/// A context with the same programs, which takes the named kernel variant; with "", chooses for itself again.
cleat_status* cleat_context_with_variant(const cleat_context* context, const char* variant, cleat_context** forced);
/// A context with the same programs, which takes the variants in a file from `cleat tune`.
cleat_status* cleat_context_with_tuning(const cleat_context* context, const char* path, cleat_context** tuned);
/// A context with the same programs, which never adds to them: `cleat_configure` takes the best kernels among those,
/// or fails with CLEAT_UNSUPPORTED.
cleat_status* cleat_context_without_compiling(const cleat_context* context, cleat_context** settled);
/// How many programs it has compiled, or taken from its store, so far.
cleat_status* cleat_context_program_count(const cleat_context* context, size_t* count);
void cleat_context_release(cleat_context* context);

// Devices and buffers, for a host that has no OpenCL plumbing of its own

/// The devices of all platforms: `count` of them, of which the first `room` are written. Having none is a failure that
/// names the cause. It may set POCL_CACHE_DIR, so call it before anything else uses OpenCL.
cleat_status* cleat_find_devices(cl_device_id* devices, size_t room, size_t* count);
/// With a copy of `contents` unless that is NULL. On a CPU it has its memory at once, so that a lack of it is a failure
/// here and no abort in the driver later. Release it with clReleaseMemObject.
cleat_status* cleat_create_buffer(const cleat_context* context, size_t size, const void* contents, cl_mem* buffer);

// Operators

/// A configured operator. It is immutable.
typedef struct cleat_operator cleat_operator;

typedef int32_t cleat_lifetime;
enum {
    CLEAT_TEMPORARY = 0, ///< Scratch for one run. Concurrent runs each need their own.
    CLEAT_PREPARE = 1,   ///< Scratch for prepare; free once its work has finished.
    CLEAT_PERSISTENT = 2 ///< Derived from constant inputs by prepare; read-only afterwards and shared by all threads.
};

/// One slot of a workspace. What it holds beforehand never matters.
typedef struct cleat_memory_info {
    const char* slot;
    cleat_lifetime lifetime;
    size_t size;
    size_t alignment;
} cleat_memory_info;

typedef struct cleat_operator_info {
    const char* name;
    const cleat_operand* const* inputs;
    const cleat_operand* const* outputs;
    const cleat_memory_info* const* workspace;
    /// The constant inputs that may be freed once the work of prepare has finished.
    const char* const* unused_after_prepare;
    /// Of the temporary slots laid end to end: what each workspace of a pool needs.
    size_t temporary_size;
    /// The outputs that it also reads. What a run does not write of them keeps its values.
    const char* const* states;
} cleat_operator_info;

/// Chooses kernels and compiles those that the context has not seen.
cleat_status* cleat_configure(const cleat_context* context, const cleat_call* call, cleat_operator** op);
/// It lives as long as the handle. NULL for NULL.
const cleat_operator_info* cleat_operator_get_info(const cleat_operator* op);
/// For people: the operands, the variants chosen and declined, the launches and the workspace.
cleat_status* cleat_operator_describe(const cleat_operator* op, char** text);
void cleat_text_release(char* text);
void cleat_operator_release(cleat_operator* op);

// Runs

/// The memory of one slot. A pack is an array of these.
typedef struct cleat_tensor {
    const char* slot;
    cl_mem buffer;
    uint64_t offset; ///< In bytes.
} cleat_tensor;

/// It retains the persistent slots and knows when they are ready, so a run on any queue may use it at once.
typedef struct cleat_prepared cleat_prepared;

enum {
    CLEAT_RUN_NO_ALLOCATION = 1 ///< A workspace slot that the pack lacks is an error, not allocated for the call.
};

/// NULL in place of these stands for the defaults.
typedef struct cleat_run_options {
    const cleat_prepared* prepared; ///< Without it, a run derives the persistent slots anew.
    const cl_event* wait_for;       ///< The work starts after these.
    size_t wait_count;
    cl_event* event; ///< Receives one event that covers all the work. The caller releases it.
    uint32_t flags;  ///< CLEAT_RUN_...
    const void* reserved;
} cleat_run_options;

/// Enqueues the work that depends on constant inputs alone.
cleat_status* cleat_prepare(const cleat_operator* op, cl_command_queue queue, const cleat_tensor* pack, size_t count,
                            const cleat_run_options* options, cleat_prepared** prepared);
/// Another operator's prepared value as this one's, sharing its memory; NULL if the two would prepare differently. The
/// caller vouches that their constant inputs are the same.
cleat_status* cleat_adopt(const cleat_operator* op, const cleat_prepared* prepared, cleat_prepared** adopted);
void cleat_prepared_release(cleat_prepared* prepared);

/// Checks the whole pack, then enqueues. It never blocks.
cleat_status* cleat_run(const cleat_operator* op, cl_command_queue queue, const cleat_tensor* pack, size_t count,
                        const cleat_run_options* options);

// Workspace pools

/// Lends temporary workspaces to concurrent runs of any operators.
typedef struct cleat_pool cleat_pool;
/// One workspace. The pool takes it back once the lease is released and the device has finished its last run.
typedef struct cleat_lease cleat_lease;

/// Allocates `count` workspaces of `size` bytes.
cleat_status* cleat_pool_create(const cleat_context* context, size_t count, size_t size, cleat_pool** pool);
/// Lends the caller's buffers, which it retains.
cleat_status* cleat_pool_from_buffers(const cleat_context* context, const cl_mem* buffers, size_t count,
                                      cleat_pool** pool);
/// Waits until a workspace is free.
cleat_status* cleat_pool_acquire(const cleat_pool* pool, cleat_lease** lease);
/// The lease is NULL if none is free now.
cleat_status* cleat_pool_try_acquire(const cleat_pool* pool, cleat_lease** lease);
void cleat_pool_release(cleat_pool* pool);

/// cleat_run with the temporary slots taken from the lease, after its earlier runs. Flushes the queue.
cleat_status* cleat_lease_run(cleat_lease* lease, const cleat_operator* op, cl_command_queue queue,
                              const cleat_tensor* pack, size_t count, const cleat_run_options* options);
void cleat_lease_release(cleat_lease* lease);

// Sequences

/// Joins operators into one, by wiring their slots to named tensors. A call that is refused leaves it as it was.
typedef struct cleat_sequence cleat_sequence;

typedef struct cleat_wire {
    const char* slot;
    const char* tensor;
} cleat_wire;

cleat_status* cleat_sequence_create(const cleat_context* context, const char* name, cleat_sequence** sequence);
/// Declares a tensor that the pack supplies in `slot`.
cleat_status* cleat_sequence_input(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info* info,
                                   const char* slot);
/// Declares one that steps may both read and write, such as a cache.
cleat_status* cleat_sequence_state(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info* info,
                                   const char* slot);
/// Has the pack supply, in `slot`, a tensor that an operator has written.
cleat_status* cleat_sequence_output(cleat_sequence* sequence, const char* tensor, const char* slot);
/// Names another view of an existing tensor, `offset` bytes into it: a free reshape, transpose or slice.
cleat_status* cleat_sequence_alias(cleat_sequence* sequence, const char* tensor, const char* of,
                                   const cleat_tensor_info* info, uint64_t offset);
/// Validates an operator on the wired tensors. The call's operands are only those outputs that are not to be inferred.
cleat_status* cleat_sequence_append(cleat_sequence* sequence, const cleat_call* call, const cleat_wire* wires,
                                    size_t count);
/// The same for one that is configured already, such as another sequence.
cleat_status* cleat_sequence_append_operator(cleat_sequence* sequence, const cleat_operator* op,
                                             const cleat_wire* wires, size_t count);
/// The descriptor of a named tensor. It lives as long as the sequence.
cleat_status* cleat_sequence_get_info(cleat_sequence* sequence, const char* tensor, const cleat_tensor_info** info);
/// Compiles the graph, configures its steps in parallel, and plans their memory.
cleat_status* cleat_sequence_build(const cleat_sequence* sequence, cleat_operator** op);
enum {
    CLEAT_BUILD_NO_FUSION = 1,  ///< Each step keeps its own launches, which helps to find a fault.
    CLEAT_BUILD_F32_FACTORS = 2 ///< Products too read in f32 the narrow floats that other steps compute.
};
/// The same, with CLEAT_BUILD_... flags.
cleat_status* cleat_sequence_build_with(const cleat_sequence* sequence, uint32_t flags, cleat_operator** op);
void cleat_sequence_release(cleat_sequence* sequence);

// The memory planner

/// A tensor that is live from step `first` to step `last`, both included.
typedef struct cleat_live_range {
    size_t size;
    size_t first;
    size_t last;
    size_t alignment; ///< A power of two. By default 16.
} cleat_live_range;

typedef struct cleat_placement {
    size_t blob;
    size_t offset;
} cleat_placement;

/// Overlays ranges whose lives do not meet, in one blob unless that would pass `max_blob_size` (0 for no limit). Both
/// `placements` and `blob_sizes` need room for `count` values.
cleat_status* cleat_plan_memory(const cleat_live_range* ranges, size_t count, size_t max_blob_size,
                                cleat_placement* placements, size_t* blob_sizes, size_t* blob_count);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
