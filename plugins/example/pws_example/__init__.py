"""An example plugin: the `rational-quadratic` kernel and the `dual-gradient` solver."""

from pwsframework import hookimpl

PWS_API_VERSION = 1


@hookimpl
def pws_kernels() -> dict[str, str]:
    return {"rational-quadratic": "pws_example.kernel:RationalQuadratic"}


@hookimpl
def pws_solvers() -> dict[str, str]:
    return {"dual-gradient": "pws_example.solver:DualGradient"}
