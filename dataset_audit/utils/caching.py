"""Compute each answer once, however many threads ask for it."""

from collections.abc import Callable, Hashable
from concurrent.futures import Future
from functools import wraps
from typing import Any, Concatenate, cast


def memoised[Owner, **Arguments, Answer](
    compute: Callable[Concatenate[Owner, Arguments], Answer],
) -> Callable[Concatenate[Owner, Arguments], Answer]:
    """Keep the answer, or the exception, on the first argument, so that it is freed with it."""

    @wraps(compute)
    def recall(owner: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Answer:
        answers: dict[Hashable, Future[Any]] = vars(owner).setdefault("_answers", {})
        key = (compute, args, tuple(kwargs.items()))
        answer = answers.get(key)
        if answer is None:
            mine: Future[Any] = Future()
            answer = answers.setdefault(key, mine)
            if answer is mine:
                try:
                    mine.set_result(compute(owner, *args, **kwargs))
                except BaseException as error:
                    mine.set_exception(error)
        return cast("Answer", answer.result())

    return recall
