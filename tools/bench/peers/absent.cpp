// Stands in for the libraries that the build did not find.
#include "peers/peer.hpp"

namespace cleat::bench {

#ifndef CLBLAST_RELEASE
Peer clblast_peer(const Device&) { throw PeerAbsent{"it was not installed when the build folder was configured"}; }
#endif

#ifndef OPENBLAS_RELEASE
Peer openblas_peer(const Device&) { throw PeerAbsent{"it was not installed when the build folder was configured"}; }
#endif

} // namespace cleat::bench
