"""The built-in stages. They register as any plugin does, and each is imported on first use."""

from pwsframework import hookimpl

PWS_API_VERSION = 1


@hookimpl
def pws_kernels() -> dict[str, str]:
    return {
        "gaussian": "pws_builtin.kernels.gaussian:Gaussian",
        "matern": "pws_builtin.kernels.matern:Matern",
        "affine": "pws_builtin.kernels.explicit:Affine",
        "linear": "pws_builtin.kernels.explicit:Linear",
        "feature-map": "pws_builtin.kernels.explicit:FeatureMap",
        "polynomial": "pws_builtin.kernels.polynomial:Polynomial",
        "clamped-spline": "pws_builtin.kernels.splines:ClampedSpline",
        "cubic-spline": "pws_builtin.kernels.splines:CubicSpline",
    }


@hookimpl
def pws_losses() -> dict[str, str]:
    return {
        "squared": "pws_builtin.losses:Squared",
        "absolute": "pws_builtin.losses:Absolute",
        "huber": "pws_builtin.losses:Huber",
    }


@hookimpl
def pws_distances() -> dict[str, str]:
    return {
        "knn": "pws_builtin.distances:NearestNeighbors",
        "chain": "pws_builtin.distances:Chain",
        "graph": "pws_builtin.distances:Graph",
    }


@hookimpl
def pws_solvers() -> dict[str, str]:
    return {
        "auto": "pws_builtin.solvers.auto:Auto",
        "admm": "pws_builtin.solvers.admm:ADMM",
        "chain-newton": "pws_builtin.solvers.newton:ChainNewton",
        "scs": "pws_builtin.solvers.conic:SCS",
        "cvxpy": "pws_builtin.solvers.conic:Cvxpy",
    }


@hookimpl
def pws_reweighters() -> dict[str, str]:
    return {"log": "pws_builtin.reweighters:Log", "selective": "pws_builtin.reweighters:Selective"}


@hookimpl
def pws_clusterers() -> dict[str, str]:
    return {
        "exact": "pws_builtin.clusterers.exact:Exact",
        "kmeans": "pws_builtin.clusterers.kmeans:KMeans",
        "merge": "pws_builtin.clusterers.merge:Merge",
        "runs": "pws_builtin.clusterers.runs:Runs",
    }


@hookimpl
def pws_proposers() -> dict[str, str]:
    return {
        "fusion": "pws_builtin.proposers.fusion:Fusion",
        "hyperplane": "pws_builtin.proposers.hyperplane:Hyperplane",
    }


@hookimpl
def pws_refiners() -> dict[str, str]:
    return {"evidence": "pws_builtin.refiners.evidence:Evidence"}


@hookimpl
def pws_classifiers() -> dict[str, str]:
    return {
        "linear-svc": "pws_builtin.classifiers.svc:LinearSVC",
        "logistic": "pws_builtin.classifiers.logistic:Logistic",
        "kernel-logistic": "pws_builtin.classifiers.logistic:KernelLogistic",
        "nearest": "pws_builtin.classifiers.nearest:Nearest",
    }


@hookimpl
def pws_regressors() -> dict[str, str]:
    return {
        "svr": "pws_builtin.regressors.svr:SVR",
        "gp": "pws_builtin.regressors.gp:GaussianProcess",
        "ridge": "pws_builtin.regressors.ridge:Ridge",
        "smoothing-spline": "pws_builtin.regressors.spline:SmoothingSpline",
    }
