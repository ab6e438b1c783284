#pragma once

#include <concepts>

namespace fluister {

// A visitor for std::visit, made of one lambda for each alternative.
template <typename... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};

template <typename... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

// Lets one lambda of a visitor take several alternatives. Unlike with a plain `auto` parameter, an alternative that is
// added to the variant later is a compile error until the visitor handles it.
template <typename Type, typename... Alternatives>
concept OneOf = (std::same_as<Type, Alternatives> || ...);

}  // namespace fluister
