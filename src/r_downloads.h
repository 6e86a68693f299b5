#pragma once

// Which of the user's calls download, for gpu_stats() and its options.

#include <cstddef>

namespace gpumat::r {

// To be called before a download. It may raise the warning or error that the options ask for.
void note_download(std::size_t bytes);

}  // namespace gpumat::r
