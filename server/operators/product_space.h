#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/operators/product_tiling.h"
#include "server/search/space.h"

namespace tuner {

struct ProductSpace {
  // What the device can run, less what the cost model puts far behind its favourite.
  std::shared_ptr<const Space> space;
  Config favourite;
  std::vector<Expression> features;
};

// Throws InputError if the machine can run no configuration.
ProductSpace MakeProductSpace(const ProductShape& shape, const Machine& machine);

Choice<double> ChoiceOf(const Space& space, std::span<const Value> values);

// The choice that settings name, which need not be in this shape's space. STREAM is dropped where
// the shape has no use for it. Throws InputError if the kernel or the machine cannot run it.
Choice<double> ChoiceOf(const ProductShape& shape, const Machine& machine,
                        const v1::Configuration& configuration);

}  // namespace tuner
