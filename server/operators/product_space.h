#pragma once

#include <memory>
#include <span>
#include <vector>

#include "server/search/space.h"
#include "server/operators/product_tiling.h"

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

}  // namespace tuner
