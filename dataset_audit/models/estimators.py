"""The library models that `compare` tries, sized so that many fits stay quick."""

from typing import Any

from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.kernel_approximation import Nystroem
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

CLASSIFIERS_ONLY = ("discriminant", "naive-bayes", "rusboost")
# A model with its own remedy for imbalance.
SELF_BALANCING = ("rusboost",)


def new_model(name: str, *, classifies: bool, seed: int) -> Any:
    kind = "Classifier" if classifies else "Regressor"

    def made(module: object, family: str, **parameters: Any) -> Any:
        return getattr(module, family + kind)(random_state=seed, **parameters)

    def members(*names: str) -> list[tuple[str, Any]]:
        return [(each, new_model(each, classifies=classifies, seed=seed)) for each in names]

    match name:
        case "linear":
            return linear_model.LogisticRegression(max_iter=300, tol=1e-3) if classifies else linear_model.Ridge()
        case "boosted":
            size = {"max_iter": 30, "max_leaf_nodes": 15, "max_bins": 63}
            return made(ensemble, "HistGradientBoosting", learning_rate=0.2, l2_regularization=1, **size).set_params(
                early_stopping=False
            )
        case "discriminant":
            return LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.01)
        case "naive-bayes":
            return GaussianNB(var_smoothing=0.01)
        case "svm":
            # An exact kernel's cost grows with the square of the rows.
            machine = svm.LinearSVC(random_state=seed) if classifies else svm.LinearSVR(random_state=seed)
            return Pipeline([("kernel", Nystroem(n_components=200, random_state=seed)), ("machine", machine)])
        case "mlp":
            return made(neural_network, "MLP", hidden_layer_sizes=(64,), learning_rate_init=0.003, max_iter=40)
        case "bagged-trees":
            return made(ensemble, "Bagging", estimator=made(tree, "DecisionTree", min_samples_leaf=3), n_estimators=20)
        case "random-forest":
            return made(ensemble, "RandomForest", n_estimators=50, min_samples_leaf=3, max_features="sqrt")
        case "adaboost":
            return made(ensemble, "AdaBoost")
        case "rusboost":
            from imblearn.ensemble import RUSBoostClassifier

            return RUSBoostClassifier(made(tree, "DecisionTree", max_depth=2), learning_rate=0.1, random_state=seed)
        case "voting":
            voters = members("linear", "boosted", "random-forest")
            return ensemble.VotingClassifier(voters, voting="soft") if classifies else ensemble.VotingRegressor(voters)
    stack = ensemble.StackingClassifier if classifies else ensemble.StackingRegressor
    return stack(members("linear", "boosted", "random-forest"), cv=3)


def weight_keyword(model: Any) -> str | None:
    """The keyword by which `fit` takes row weights, if it does."""
    if isinstance(model, Pipeline):
        return f"{model.steps[-1][0]}__sample_weight"
    passes_on = hasattr(model, "estimators")
    return "sample_weight" if passes_on or has_fit_parameter(model, "sample_weight") else None
