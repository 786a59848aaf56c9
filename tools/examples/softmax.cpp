#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <cleat/cleat.hpp>
#include <iostream>

int main() try {
    // The context, the queue and all memory are yours.
    const cl::Context opencl{CL_DEVICE_TYPE_ALL};
    const cl::Device device = opencl.getInfo<CL_CONTEXT_DEVICES>().front();
    const cl::CommandQueue queue{opencl, device};
    std::vector<float> values{1, 2, 3, 5, 5, 5};
    const cl::Buffer src{queue, values.begin(), values.end(), true};
    const cl::Buffer dst{opencl, CL_MEM_READ_WRITE, values.size() * sizeof(float)};

    // Configure once, from descriptors alone.
    const cleat::Context context{opencl(), device()};
    const cleat::TensorInfo info{{2, 3}, cleat::DataType::f32};
    const cleat::Operator softmax = cleat::Softmax::configure(context, info, info, {.axis = -1});

    // Lend it memory for each run: the tensors, and whatever workspace it asks for.
    cleat::TensorPack pack{{cleat::Slot::src, {src()}}, {cleat::Slot::dst, {dst()}}};
    std::vector<cl::Buffer> workspace;
    for (const cleat::MemoryInfo& need : softmax.workspace())
        pack.add(need.slot, {workspace.emplace_back(opencl, CL_MEM_READ_WRITE, need.size)()});
    softmax.run(queue(), pack, {.allocate = false}); // const, so any number of threads at once

    cl::copy(queue, dst, values.begin(), values.end());
    for (const float value : values)
        std::cout << value << '\n';
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
