"""f(x) = b + w'x + sum over units of v tanh(c + W x), with parameters [b, w, v, c, W]."""

from collections.abc import Sequence
from typing import Any, ClassVar, NamedTuple

import attrs
import numpy as np
from numpy.random import Generator

from ident_engine.toolkit import Array, Net, evenly, gram_of, regress, stand_in
from ident_plugins.mlp.kernels import fill_jacobian, squash

_TRIED_UNITS = 48  # random units tried for each one that is added
_SAMPLE_ROWS = 4000  # enough to place or drop a unit
_RIDGE = 1e-6  # keeps the output weights of nearly equal units small


class _Weights(NamedTuple):
    affine: Array  # the constant, then the direct links
    outputs: Array
    biases: Array
    hidden: Array  # (units, inputs)

    @classmethod
    def of(cls, net: Net) -> _Weights:
        all_, first, units = net.parameters, 1 + net.inputs, net.units
        return cls(
            all_[:first],
            all_[first : first + units],
            all_[first + units : first + 2 * units],
            all_[first + 2 * units :].reshape(units, net.inputs),
        )

    def net(self) -> Net:
        parameters = np.concatenate([part.ravel() for part in self])
        return Net(inputs=len(self.affine) - 1, units=len(self.outputs), parameters=parameters)

    def activations(self, x: Array) -> Array:
        """(units, rows)."""
        sums = np.dot(self.hidden, x.T)
        squash(sums, self.biases)
        return np.asarray(sums)


@attrs.frozen
class Mlp:
    """One hidden layer of tanh units beside direct linear links; with no units it is linear."""

    name: ClassVar[str] = "mlp"

    def start(self, x: Array, y: Array, units: int, rng: Generator) -> Net:
        """Random units that bend inside the data, under least-squares output weights."""
        hidden = rng.normal(size=(units, x.shape[1])) * 0.7 / np.sqrt(max(x.shape[1], 1))
        biases = -np.einsum("ji,ji->j", hidden, x[rng.integers(len(x), size=units)])
        return _with_outputs(biases, hidden, x, y, ridge=1e-3)

    def value(self, net: Net, x: Array) -> Array:
        weights = _Weights.of(net)
        total: Array = np.dot(weights.outputs, weights.activations(x))
        total += np.dot(x, weights.affine[1:])
        total += weights.affine[0]
        return total

    def jacobian(self, net: Net, x: Array) -> Array:
        weights, jacobian = _Weights.of(net), np.empty((len(net.parameters), len(x)))
        columns = np.ascontiguousarray(x.T)
        fill_jacobian(columns, weights.activations(columns.T), weights.outputs, jacobian)
        return jacobian.T

    def gradient(self, net: Net, x: Array) -> Array:
        weights = _Weights.of(net)
        squares = weights.activations(x)
        squares *= squares
        steepest = weights.hidden.T * weights.outputs  # a unit's slope is this times 1 - tanh^2
        slopes: Array = np.dot(-steepest, squares)
        slopes += (steepest.sum(axis=1) + weights.affine[1:])[:, None]
        return slopes.T

    @staticmethod
    def formula(x: Any, parameters: Any, shape: Any) -> Any:
        inputs, units = shape[0], shape[1]
        total = parameters[0]
        for i in range(inputs):
            total = total + parameters[1 + i] * x[i]
        for unit in range(units):
            z = parameters[1 + inputs + units + unit]
            for i in range(inputs):
                z = z + parameters[1 + inputs + 2 * units + unit * inputs + i] * x[i]
            total = total + parameters[1 + inputs + unit] * np.tanh(z)
        return total

    def penalty(self, net: Net) -> Array:
        """Every weight but the constant. Direct links that were spared would grow to offset the
        units, and make the model unstable wherever those saturate."""
        return np.where(np.arange(len(net.parameters)) > 0, float(net.units > 0), 0.0)

    def add_unit(self, net: Net, x: Array, residuals: Array, rng: Generator) -> Net:
        """Of many random units that bend where the residuals are large, add the most useful."""
        sample = evenly(np.arange(len(x)), _SAMPLE_ROWS)
        x, residuals, old = x[sample], residuals[sample], _Weights.of(net)
        hidden = rng.normal(size=(_TRIED_UNITS, net.inputs))
        hidden[::2] *= rng.random(hidden[::2].shape) ** 4  # half lean on few inputs
        hidden *= (2 ** rng.uniform(-1, 2, _TRIED_UNITS) / np.linalg.norm(hidden, axis=1))[:, None]
        chances = residuals**2 + 1e-300
        places = x[rng.choice(len(x), _TRIED_UNITS, p=chances / chances.sum())]
        tried = old._replace(biases=-np.einsum("ji,ji->j", hidden, places), hidden=hidden)
        known, new = _basis(old, x), tried.activations(x).T
        new = new - known @ _ridge_solution(known, new, _RIDGE)
        best = np.argmax((residuals @ new) ** 2 / (np.einsum("kj,kj->j", new, new) + 1e-4 * len(x)))
        biases, hidden = (
            np.append(old.biases, tried.biases[best]),
            np.vstack([old.hidden, hidden[best]]),
        )
        wider = _Weights(old.affine, np.append(old.outputs, 0.0), biases, hidden)
        return _corrected(wider, x, residuals)

    def drop_unit(self, net: Net, x: Array) -> Net:
        """Drop the unit that the others and the direct links can best stand in for."""
        x, old = x[evenly(np.arange(len(x)), _SAMPLE_ROWS)], _Weights.of(net)
        basis = _basis(old, x)
        inverse = np.linalg.inv(basis.T @ basis + _RIDGE * len(x) * np.eye(basis.shape[1]))
        unit = int(np.argmin(old.outputs**2 / np.diag(inverse)[len(old.affine) :]))
        rest = _Weights(old.affine, *(np.delete(part, unit, axis=0) for part in old[1:]))
        return _corrected(rest, x, old.outputs[unit] * basis[:, len(old.affine) + unit])

    def add_input(self, net: Net, x: Array) -> Net:
        old = _Weights.of(net)
        hidden = np.column_stack([old.hidden, np.zeros(net.units)])
        return old._replace(affine=np.append(old.affine, 0.0), hidden=hidden).net()

    def drop_input(self, net: Net, x: Array, index: int) -> Net:
        """Replace the input by its linear regression on the others."""
        old, substitute = _Weights.of(net), stand_in(x, index)
        affine = np.delete(old.affine, 1 + index) + old.affine[1 + index] * substitute
        shift = np.outer(old.hidden[:, index], substitute)
        hidden = np.delete(old.hidden, index, axis=1) + shift[:, 1:]
        return _Weights(affine, old.outputs, old.biases + shift[:, 0], hidden).net()

    def reframe(self, net: Net, inputs: Array, scale: float, added: Array) -> Net:
        old = _Weights.of(net)
        affine = scale * (inputs @ old.affine[1:]) + added
        affine[0] += scale * old.affine[0]
        sums = old.hidden @ inputs.T
        return _Weights(affine, scale * old.outputs, old.biases + sums[:, 0], sums[:, 1:]).net()

    def merge(self, nets: Sequence[Net]) -> Net:
        each = [_Weights.of(net) for net in nets]
        outputs, biases, hidden = (np.concatenate([one[k] for one in each]) for k in (1, 2, 3))
        affine = np.mean([one.affine for one in each], axis=0)
        return _Weights(affine, outputs / len(nets), biases, hidden).net()


def _basis(weights: _Weights, x: Array) -> Array:
    """The columns that the output is linear in: (rows, 1 + inputs + units)."""
    return np.vstack([np.ones(len(x)), x.T, weights.activations(x)]).T


def _ridge_solution(basis: Array, targets: Array, ridge: float) -> Array:
    gram = gram_of([basis], basis.shape[1]) + ridge * len(basis) * np.eye(basis.shape[1])
    return np.asarray(np.linalg.solve(gram, basis.T @ targets), dtype=np.float64)


def _corrected(weights: _Weights, x: Array, errors: Array, ridge: float = _RIDGE) -> Net:
    """The net whose linear and output weights also explain `errors`."""
    change, first = _ridge_solution(_basis(weights, x), errors, ridge), len(weights.affine)
    affine, outputs = weights.affine + change[:first], weights.outputs + change[first:]
    return weights._replace(affine=affine, outputs=outputs).net()


def _with_outputs(biases: Array, hidden: Array, x: Array, y: Array, ridge: float) -> Net:
    linear = _Weights(regress(x, y), np.zeros(len(biases)), biases, hidden)
    return _corrected(linear, x, y - linear.affine[0] - x @ linear.affine[1:], ridge)
