#pragma once

// Some of the pages of a chunk, wherever they lie in it.

#include <functional>
#include <vector>

#include "base/pages.h"
#include "core/matrix.h"

namespace gpumat {

using PageList = std::vector<Index>;  // from zero

// Calls `work` on runs of the list that are short enough for it to allocate so much.
void in_groups(const PageList& pages, double bytes_per_page,
               const std::function<void(const PageList&)>& work);

// Side by side.
Matrix gather_pages(const Pages& from, const PageList& pages);

// Fills them with NA.
void blank_pages(const Pages& in, const PageList& pages);

}  // namespace gpumat
