"""The options that a saved design keeps, so that ``verify`` needs none of them again.

Only plain data is taken back from a file. Code is kept as text, to be compared, and no path is kept at all.
"""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from typing import Any

from ...classes.linear.formula.parsing import NAMED
from ...errors import InputError
from ...results.design import Bounded
from ...tables.grid import log
from ..parser.options import OPTIONS, attribute, value_of
from ..parser.spelling import as_option, quoted
from .models import catalog_name
from .table_classes import TABLE_OPTIONS, TEXT_OPTIONS

FOR_TABLES = f"--class --target-columns {TABLE_OPTIONS} {TEXT_OPTIONS} --response".split()
FOR_MODELS = ["--range", "--guess"]
FOR_PLACES = ["--grid", "--factor", "--mixture"]
CODE = ["--formula", "--model", "--where", "--quantity"]


def options_to_store(args: Namespace) -> dict[str, Any]:
    """Return the options that stated the problem, as plain data."""
    options = (*FOR_TABLES, *FOR_MODELS, *FOR_PLACES, *CODE)
    stored = {option: value for option in options if (value := value_of(args, option)) is not None}
    return stored | {"--seed": args.seed, "has targets": bool(args.targets), "runs are candidates": args.own_candidates}


def restore(args: Namespace, stored: Mapping[str, Any], design: Bounded) -> None:
    """Fill in the options that were not given from those that a design holds. What was given is kept."""
    held = _held(stored, design)
    has_other_class = args.kind is not None
    taken = {option: held[option] for option in _wanted(args, held) if option in held}
    for option, value in taken.items():
        setattr(args, attribute(option), value)
    if taken:
        spelt = (as_option(option.removeprefix("--"), str(value)) for option, value in taken.items())
        log.warning("%s: taken from it: %.400s", args.saved, " ".join(filter(None, spelt)))
    if not has_other_class:
        _require_what_is_never_taken(args, stored, design)
    if not design.problem.facts and args.kind is None and not (args.model or args.formula):
        args.kind = "finite"  # such a file is from the release in which --narrow took that by default
    args.narrow = args.narrow or "observations" in stored or None
    if not args.seed and type(stored.get("--seed")) is int:
        args.seed = stored["--seed"]
    args.own_candidates = stored.get("runs are candidates") is True


def other_code(args: Namespace, stored: Mapping[str, Any]) -> Iterator[str]:
    """Say where a model that was typed now is not the one that was typed then.

    Formulas and conditions are compared by the library, for what they mean.
    """
    for option in ("--model", "--quantity"):
        then, now = _checked(option, stored.get(option)), value_of(args, option)
        if then and now and sorted(map(_bare, then)) != sorted(map(_bare, now)):
            yield f"The design was made with {_typed(option, then)}, but here is {_typed(option, now)}."


def _held(stored: Mapping[str, Any], design: Bounded) -> dict[str, Any]:
    """Return the options that may be taken from a file: well-formed ones that are no code."""
    stored = stored or _from_facts(design)
    held = {option: _checked(option, stored.get(option)) for option in (*FOR_TABLES, *FOR_MODELS, *FOR_PLACES)}
    if stored.get("--formula") in NAMED:
        held["--formula"] = stored["--formula"]
    if (models := _checked("--model", stored.get("--model"))) and all(map(catalog_name, models)):
        held["--model"] = models
    return {option: value for option, value in held.items() if value is not None}


def _wanted(args: Namespace, held: dict[str, Any]) -> list[str]:
    """Return the options to take: those not given, and that fit what was."""
    wanted = []
    has_table = args.table is not None
    if not (args.formula or args.model or args.kind):
        wanted += ["--formula"] * (not has_table or "--factor" not in held) + ["--model"] * (not has_table)
    if has_table or not any(option in held for option in FOR_PLACES):
        wanted += [option for option in FOR_TABLES if not (args.formula or args.model) or option != "--class"]
    elif not (args.grid or args.factor):
        wanted += FOR_PLACES
    elif args.factor:
        wanted += ["--mixture"]
    if args.model or "--model" in wanted:
        if not (args.range or args.guess):
            wanted += FOR_MODELS
        elif not args.model:  # one parameter may be given anew
            given = {text.partition("=")[0] for text in (*args.range, *args.guess)}
            for option in FOR_MODELS:
                others = [text for text in held.get(option, ()) if text.partition("=")[0] not in given]
                setattr(args, attribute(option), [*others, *getattr(args, attribute(option))])
    return [option for option in wanted if value_of(args, option) is None]


def _checked(option: str, value: Any) -> Any:
    """Return a value from a file if the option could have been given as that; else None."""
    settings = OPTIONS[option]
    if settings.get("action") == "append":
        fits = isinstance(value, list) and bool(value) and all(isinstance(part, str) for part in value)
    elif "metavar" in settings:
        fits = isinstance(value, str) and value in settings.get("choices", [value])
    else:
        fits = isinstance(value, bool)
    return value if fits else None


def _from_facts(design: Bounded) -> dict[str, Any]:
    """Return the options that state the problem of a design that was saved from Python, as far as they can."""
    facts = design.problem.facts
    options: dict[str, Any] = {"--class": facts.get("class")}
    try:
        models = facts.get("ranges", {})
        options["--range"] = [
            f"{model}{'.' * bool(model)}{name}={':'.join(map(repr, ends if isinstance(ends, list) else [ends]))}"
            for model, ranges in models.items()
            for name, ends in ranges.items()
        ]
        options["--guess"] = [f"{name}={value!r}" for name, value in facts.get("guess", {}).items()]
        if "region" in facts:
            options["--factor"] = [f"{name}={_factor(fact)}" for name, fact in facts["region"]["factors"].items()]
            options["--mixture"] = ",".join(facts["region"]["mixture"]) or None
        elif (models or "guess" in facts) and len(design.coordinates) == 1:
            options["--grid"] = ",".join(map(repr, design.points))
    except (AttributeError, KeyError, TypeError):
        pass  # facts of another shape are only compared
    return options


def _factor(fact: Mapping[str, Any]) -> str:
    if "levels" in fact:
        return ",".join(map(str, fact["levels"]))
    return ":".join(repr(fact[end]) for end in ("low", "high", "step") if fact[end] is not None)


def _require_what_is_never_taken(args: Namespace, stored: Mapping[str, Any], design: Bounded) -> None:
    """Ask for the code and the files that are missing."""
    was_typed = "--model" in stored or "--formula" in stored or design.problem.facts.get("class") == "formula"
    missing = ["--model" if "--model" in stored else "--formula"] * (was_typed and not (args.model or args.formula))
    missing += ["--where"] * ("--where" in stored and not args.where and args.table is None)
    missing += ["--quantity"] * ("--quantity" in stored and not args.quantity)
    if missing:
        options = " ".join(_typed(option, _checked(option, stored.get(option)) or "...") for option in missing)
        raise InputError(
            f"Code is never run from a file. {args.saved} says that it was made with {options}; give that."
        )
    if stored.get("has targets") and not args.targets:
        raise InputError(f"{args.saved} was made with --targets; give that file again.")


def _typed(option: str, value: str | list[str]) -> str:
    texts = [value] if isinstance(value, str) else value
    return " ".join(f"{option} {quoted(''.join(filter(str.isprintable, text)))}" for text in texts)


def _bare(code: str) -> str:
    return catalog_name(code) or "".join(code.split()).replace("^", "**")
