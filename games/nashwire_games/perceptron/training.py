"""Training a stored network on minibatches, by Adam (Kingma and Ba, 2015)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from nashwire_games.interface import Floats
from nashwire_games.perceptron import batched


@dataclass
class Adam:
    """A network in training. `step` changes the three arrays in place. The moments have an entry for each parameter."""

    network: Floats
    first_moments: Floats
    second_moments: Floats
    second_decay: float = 0.999  # beta_2. beta_1 is 0.9

    def step(self, number: int, rate: float, inputs: Floats, loss_slopes: Callable[[Floats], Floats]) -> None:
        """Take one step, whose `number` counts from 1, on a minibatch of `inputs`, (samples, inputs).

        `loss_slopes` gives the loss's derivatives by the network's outputs, (samples, outputs), from those outputs.
        """
        units, decay = batched.forward(self.network, inputs), self.second_decay
        gradient = batched.gradient(self.network, units, loss_slopes(units[-1]))
        self.first_moments[:] = 0.9 * self.first_moments + 0.1 * gradient
        self.second_moments[:] = decay * self.second_moments + (1 - decay) * gradient**2
        mean, mean_square = self.first_moments / (1 - 0.9**number), self.second_moments / (1 - decay**number)
        batched.parameters_of(self.network)[:] -= rate * (mean / (np.sqrt(mean_square) + 1e-8))
