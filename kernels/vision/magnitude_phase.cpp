#include "kernels/vision/magnitude_phase.hpp"

#include "kernels/vision/image.hpp"

namespace cleat::detail {

void launch_magnitude_phase(Builder& builder, const View& gx, const View& gy, const View& magnitude, const View& phase,
                            const MagnitudePhaseOptions& options) {
    const KernelConfig config = pixel_config(builder, 4);
    const MagnitudePhaseArgs args{
        iter_space(coalesced({gx.info, gy.info, (magnitude ? magnitude : gx).info, (phase ? phase : gx).info}), config),
        options.norm == MagnitudeNorm::l1 ? 1 : 0, options.signed_phase ? 1 : 0};
    builder.launch(
        config.program("vision/magnitude_phase.cl").define("SCALAR", "int").define("TYPE", to_string(gx.info.type)),
        {"magnitude_phase", config.groups_for(args.space.count), {gx, gy}, {magnitude, phase}}, args);
}

} // namespace cleat::detail
