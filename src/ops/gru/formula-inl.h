// One unit of a GRU. Included inside a back end's namespace, after its vocabulary.

struct GruGates {
  Floats r, z, n, hn;
};

/// The projections of a unit's input, or of the previous state, with their biases.
struct GruProjections {
  Floats r, z, n;
};

FOOTHILL_FORMULA GruGates gru_gates(const GruProjections& input, const GruProjections& state) {
  const Floats r = sigmoid(input.r + state.r);
  return {r, sigmoid(input.z + state.z), tanh(multiply_add(r, state.n, input.n)), state.n};
}

FOOTHILL_FORMULA Floats gru_state(const GruGates& gates, const Floats& previous) {
  return multiply_add(gates.z, previous - gates.n, gates.n);
}

struct GruGradients {
  GruGates projections;  ///< n is the input's, and hn the state's; r and z are those of both.
  Floats previous;       ///< What reaches it other than through a projection.
};

FOOTHILL_FORMULA GruGradients gru_gradients(const GruGates& gates, const Floats& previous,
                                            const Floats& grad_state) {
  const Floats one(1);
  // A vanishing gradient would otherwise spend many steps among the denormals, which are slow.
  const Floats grad = if_greater(Floats(0x1p-100F), abs(grad_state), Floats(0), grad_state);
  const Floats mixed = grad * (one - gates.z);
  const Floats n = mixed * subtract_product(one, gates.n, gates.n);
  const Floats hn = n * gates.r;
  return {{hn * gates.hn * (one - gates.r), mixed * gates.z * (previous - gates.n), n, hn},
          grad * gates.z};
}
