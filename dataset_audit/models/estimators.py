"""The library models that `compare` tries, sized so that many fits stay quick."""

from typing import Any

from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
lazy from imblearn.ensemble import RUSBoostClassifier

BINS = 63
CLASSIFIERS_ONLY = ("discriminant", "naive-bayes", "rusboost")
# A model with its own remedy for imbalance.
SELF_BALANCING = ("rusboost",)


def new_model(name: str, *, classifies: bool, seed: int) -> Any:
    def made(module: object, stem: str, **parameters: Any) -> Any:
        return getattr(module, stem + ("Classifier" if classifies else "Regressor"))(random_state=seed, **parameters)

    if name == "rusboost":
        return RUSBoostClassifier(made(tree, "DecisionTree", max_depth=2), learning_rate=0.1, random_state=seed)
    size = {"max_iter": 20, "max_leaf_nodes": 15, "max_bins": BINS, "early_stopping": False}
    # The dual solvers draw from one generator that all threads share, so no seed would repeat them.
    machine = svm.LinearSVC(dual=False) if classifies else svm.LinearSVR(loss="squared_epsilon_insensitive", dual=False)
    bagged_tree = made(tree, "DecisionTree", min_samples_leaf=3)
    models = {
        "linear": linear_model.LogisticRegression(max_iter=300, tol=1e-3) if classifies else linear_model.Ridge(),
        "boosted": made(ensemble, "HistGradientBoosting", learning_rate=0.3, l2_regularization=1, **size),
        "discriminant": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01),
        "naive-bayes": GaussianNB(var_smoothing=0.01),
        # An exact kernel's cost grows with the square of the rows.
        "svm": Pipeline([("kernel", Nystroem(n_components=200, random_state=seed)), ("machine", machine)]),
        "mlp": made(neural_network, "MLP", hidden_layer_sizes=(64,), learning_rate_init=0.003, max_iter=40),
        "bagged-trees": made(ensemble, "Bagging", estimator=bagged_tree, n_estimators=20),
        "random-forest": made(ensemble, "RandomForest", n_estimators=50, min_samples_leaf=3, max_features="sqrt"),
        "adaboost": made(ensemble, "AdaBoost"),
    }
    members = [(each, models[each]) for each in ("linear", "boosted", "random-forest")]
    if name == "voting":
        return ensemble.VotingClassifier(members, voting="soft") if classifies else ensemble.VotingRegressor(members)
    if name == "stacking":
        return (ensemble.StackingClassifier if classifies else ensemble.StackingRegressor)(members, cv=3)
    return models[name]


def weight_keyword(model: Any) -> str | None:
    """The keyword by which `fit` takes row weights, if it does."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__sample_weight"
    passes_on = hasattr(model, "estimators")
    return "sample_weight" if passes_on or has_fit_parameter(model, "sample_weight") else None
