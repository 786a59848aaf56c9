#include "kernels/magnitude_phase.hpp"

#include "kernels/image.hpp"

namespace cleat::detail {

void launch_magnitude_phase(Builder& builder, const View& gx, const View& gy, const View& magnitude, const View& phase,
                            const MagnitudePhaseOptions& options) {
    const KernelShape shape = pixel_shape(builder, 4);
    const MagnitudePhaseArgs args{
        sweep_over(simplified({gx.info, gy.info, (magnitude ? magnitude : gx).info, (phase ? phase : gx).info}), shape),
        options.norm == MagnitudeNorm::l1 ? 1 : 0, options.signed_phase ? 1 : 0};
    builder.launch(shape.program("magnitude_phase.cl").define("LANE", "int").define("TYPE", to_string(gx.info.type)),
                   {"magnitude_phase", shape.groups_for(args.sweep.count), {gx, gy}, {magnitude, phase}}, args);
}

} // namespace cleat::detail
