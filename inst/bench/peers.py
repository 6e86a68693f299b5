"""Times rows of the benchmark in PyTorch, CuPy or JAX, and prints one line of CSV for each.

    python3 peers.py torch|cupy|jax OPERATION:N ...

worker.R has the same operations and the same method. Each peer gets its own fastest form: a lower
Cholesky factor, and jax.jit.
"""

import csv
import re
import statistics
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import Any

Array = Any
Operations = dict[str, Callable[..., Any]]

LOOP_STEPS = 5000
TWO = ("general", "general")
INPUTS = {
    "product": TWO,
    "solve": ("general", "column"),
    "solve_definite": ("definite", "column"),
    "inverse_definite": ("definite",),
    "least_squares": ("general", "column"),
    "eigen": ("symmetric",),
    "chol": ("definite",),
    "chol2inv": ("definite",),
    "backsolve": ("definite", "general"),
    "forwardsolve": ("definite", "column"),
    "add": TWO,
    "chain": TWO,
    "upload": ("host",),
    "product_loop": ("general", "rotation"),
    "add_loop": TWO,
}

with Path(__file__).with_name("vocabulary.csv").open() as file:
    VOCABULARY = {line["operation"]: line for line in csv.DictReader(file)}

numpy = import_module("numpy")


@dataclass
class Peer:
    """A library: how it moves data, how it waits, and the operations that it has."""

    version: str
    upload: Callable[[Array], Array]
    download: Callable[[Array], Array]
    finish: Callable[[Any], Any]
    operations: Operations
    functions: Any  # what vocabulary.csv calls xp
    compile: Callable[[Callable[..., Any]], Callable[..., Any]] = lambda run: run


def common_operations(linalg: Any) -> Operations:
    return {
        "product": lambda a, b: a @ b,
        "crossprod": lambda a: a.T @ a,
        "tcrossprod": lambda a: a @ a.T,
        "t_product": lambda a: a.T @ a,
        "solve": linalg.solve,
        "inverse": linalg.inv,
        "det": linalg.slogdet,
        "solve_definite": linalg.solve,
        "inverse_definite": linalg.inv,
        "qr": lambda a: linalg.qr(a, mode="r"),
        "qr_q": linalg.qr,
        "least_squares": lambda a, b: linalg.lstsq(a, b)[0],
        "svd": lambda a: linalg.svd(a, full_matrices=False),
        "svd_values": lambda a: linalg.svd(a, compute_uv=False),
        "eigen": linalg.eigh,
        "eigen_general": lambda a: linalg.eig(a),
        "norm_2": lambda a: linalg.norm(a, 2),
        "chol": linalg.cholesky,
        "add": lambda a, b: a + b,
        "chain": lambda a, b: (a - b) * (a + b) / 2 + 1,
    }


def load_torch() -> Peer:
    torch = import_module("torch")
    return Peer(
        f"PyTorch {torch.__version__}",
        lambda a: torch.from_numpy(a).cuda(),
        lambda a: a.cpu(),
        lambda _: torch.cuda.synchronize(),
        common_operations(torch.linalg)
        | {
            "chol2inv": torch.cholesky_inverse,
            "qr": torch.geqrf,
            "svd_values": torch.linalg.svdvals,
            "backsolve": lambda r, b: torch.linalg.solve_triangular(r, b, upper=True),
            "forwardsolve": lambda a, b: torch.linalg.solve_triangular(a, b, upper=False),
            "diag": torch.diag,
            "transpose": lambda a: a.T.contiguous(),
        },
        torch,
    )


def load_cupy() -> Peer:
    cupy = import_module("cupy")
    device = cupy.cuda.Device()
    linalg = import_module("cupyx.scipy.linalg")
    return Peer(
        f"CuPy {cupy.__version__}",
        cupy.asarray,
        cupy.asnumpy,
        lambda _: device.synchronize(),
        common_operations(cupy.linalg)
        | {
            "backsolve": linalg.solve_triangular,
            "forwardsolve": lambda a, b: linalg.solve_triangular(a, b, lower=True),
            "diag": lambda a: a.diagonal().copy(),
            "transpose": lambda a: cupy.ascontiguousarray(a.T),
        },
        cupy,
    )


def load_jax() -> Peer:
    jax = import_module("jax")
    jax.config.update("jax_enable_x64", True)
    if jax.default_backend() != "gpu":
        raise RuntimeError("JAX has no GPU")
    linalg = import_module("jax.scipy.linalg")
    operations = common_operations(jax.numpy.linalg) | {
        "chol2inv": lambda r: linalg.cho_solve((r, True), jax.numpy.eye(len(r))),
        "backsolve": linalg.solve_triangular,
        "forwardsolve": lambda a, b: linalg.solve_triangular(a, b, lower=True),
        "diag": jax.numpy.diag,
        "transpose": lambda a: a.T,
    }
    return Peer(
        f"JAX {jax.__version__}",
        jax.device_put,
        numpy.asarray,
        jax.block_until_ready,
        {name: jax.jit(run) for name, run in operations.items()},
        jax.numpy,
        jax.jit,
    )


def looped(peer: Peer, step: Callable[[Array, Array], Array]) -> Callable[[Array, Array], Array]:
    def run(x: Array, y: Array) -> Array:
        for _ in range(LOOP_STEPS):
            x = step(x, y)
        return peer.download(x)

    return run


@lru_cache(maxsize=1)
def inputs_made(_: str) -> dict[str, Array]:
    """Large inputs take far longer to make than to use, so a size's rows share them."""
    return {}


def shared_input(peer: Peer, kind: str, size: str) -> Array:
    made = inputs_made(size)
    if kind not in made:
        made[kind] = make_input(peer, kind, size)
    return made[kind]


def make_input(peer: Peer, kind: str, size: str) -> Array:
    extents = [int(extent) for extent in size.split("x")]
    rows, cols = extents[0], 1 if kind == "column" else extents[-1]
    if kind in ("symmetric", "definite"):
        a = shared_input(peer, "general", size)
        if kind == "symmetric":
            return a + a.T
        return a + a.T + peer.functions.diag(peer.upload(numpy.full(rows, float(rows))))
    a = numpy.random.default_rng().uniform(-0.5, 0.5, (rows, cols))
    if kind == "host":
        return a
    return peer.upload(numpy.linalg.qr(a)[0] if kind == "rotation" else a)


def median_seconds(peer: Peer, run: Callable[..., Any], originals: list[Array]) -> float:
    """Every repetition gets inputs that nothing has seen, and ends when its result is complete."""
    times: list[float] = []
    # The first repetition may compile, so it does not count towards the time allowed.
    while len(times) < 2 or sum(times[1:]) < (1.5 if len(times) < 7 else 0.25) and len(times) < 60:
        scale = 1 + 1e-6 * (len(times) + 1)
        fresh = [a * scale if "float" in str(a.dtype) else a for a in originals]
        peer.finish(fresh)
        start = time.perf_counter()
        result = run(*fresh)
        peer.finish(result)
        times.append(time.perf_counter() - start)
        del result  # freeing it is not part of the time
    return statistics.median(times[min(2, len(times) - 1) :])


@lru_cache(maxsize=1)
def vocabulary_inputs(size: str, upload: Callable[[Array], Array]) -> dict[str, Array]:
    rows, cols = map(int, size.split("x"))
    random = numpy.random.default_rng()
    a, b = (random.uniform(-0.5, 0.5, (rows, cols)) for _ in range(2))
    inputs = {
        "a": a,
        "b": b,
        "p": a + 1,
        "m": b > 0,
        "k": (b > 0).astype(numpy.int32) * 40,
        "v": random.normal(size=rows),
        "i": random.permutation(rows),
        "g": random.integers(10, size=rows),
    }
    return {name: upload(value) for name, value in inputs.items()}


def time_expression(peer: Peer, engine: str, name: str, size: str) -> float | None:
    entry = VOCABULARY[name]
    code = (entry["torch"] if engine == "torch" else "") or entry["python"]
    if not code:
        return None
    inputs = vocabulary_inputs(size, peer.upload)
    names = [name for name in inputs if re.search(rf"\b{name}\b", code)]
    run = eval(f"lambda {', '.join(names)}: {code}", {"xp": peer.functions})
    # JAX cannot compile what has a size, or a Python value, that depends on the data.
    if not re.search(r"nonzero|item|\[m\]|\[v > 0\]", code):
        run = peer.compile(run)
    return median_seconds(peer, run, [inputs[name] for name in names])


def main() -> None:
    peer = {"torch": load_torch, "cupy": load_cupy, "jax": load_jax}[sys.argv[1]]()
    operations = peer.operations | {
        "upload": peer.upload,
        "download": peer.download,
        "product_loop": looped(peer, peer.operations["product"]),
        "add_loop": looped(peer, peer.operations["add"]),
    }

    def measure(name: str, n: str) -> float | None:
        if "x" in n and name in VOCABULARY:
            return time_expression(peer, sys.argv[1], name, n)
        if name not in operations:
            return None
        originals = [shared_input(peer, kind, n) for kind in INPUTS.get(name, ("general",))]
        steps = LOOP_STEPS if name.endswith("_loop") else 1
        return median_seconds(peer, operations[name], originals) / steps

    for row in sys.argv[2:]:
        name, n = row.split(":")
        try:
            seconds = measure(name, n)
        except Exception as error:  # a function that this peer lacks leaves a gap in the table
            print(f"  {row} failed: {error!r:.200}", file=sys.stderr)
            continue
        if seconds is not None:
            print(f"row,{name},{n},{1000 * seconds:.4g},,{peer.version}", flush=True)


if __name__ == "__main__":
    main()
