"""The options that a saved design keeps, so that ``verify`` needs none of them again.

Only plain data is taken back from a file. Code is kept as text, to be compared, and no path is kept at all.
"""

from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from ...errors import InputError
from ...results.design import Bounded
from ...tables import saved_options
from ...tables.grid import log
from ..parser.options import OPTIONS, attribute, value_of
from ..parser.spelling import as_option, quoted
from .table_classes import TABLE_OPTIONS, TEXT_OPTIONS

FOR_TABLES = f"--target-columns {TABLE_OPTIONS} {TEXT_OPTIONS} --response".split()
FOR_MODELS = ["--range", "--guess"]
FOR_PLACES = ["--grid", "--factor", "--mixture"]
DATA = ["--class", *FOR_TABLES, *FOR_MODELS, *FOR_PLACES]
CODE = ["--formula", "--model", "--where", "--quantity"]


def options_to_store(args: Namespace) -> dict[str, Any]:
    """Return the options that stated the problem, as plain data."""
    options = (*DATA, *CODE)
    stored = {option: value for option in options if (value := value_of(args, option)) is not None}
    return stored | {"--seed": args.seed, "has targets": bool(args.targets), "runs are candidates": args.own_candidates}


def restore(args: Namespace, stored: Mapping[str, Any], design: Bounded) -> None:
    """Fill in the options that were not given from those that a design holds. What was given is kept."""
    stored = stored or _from_facts(design)
    has_other_class = args.kind is not None
    _take(args, _with_given_parameters(args, _held(stored)), args.saved)
    if not has_other_class:
        _require_what_is_never_taken(args, stored, design)
    if not design.problem.facts and args.kind is None and not (args.model or args.formula):
        args.kind = "finite"  # such a file is from the release in which --narrow took that by default
    args.narrow = args.narrow or "observations" in stored or None
    if not args.seed and type(stored.get("--seed")) is int:
        args.seed = stored["--seed"]
    args.own_candidates = stored.get("runs are candidates") is True


def restore_table_class(args: Namespace, path: str) -> None:
    """Read a table as it was read for a saved design, if that had a class or targets and no others are given."""
    is_stated = args.kind or args.formula or args.model or args.target_columns or args.targets
    if is_stated or args.table is None or not path.lower().endswith(".json"):
        return
    with suppress(InputError):  # it may be what --json printed; if it is damaged, reading it will say so
        held = _held(stored := saved_options(path))
        if held.keys() & {"--class", "--target-columns"} and not stored.get("has targets"):
            _take(args, held, path)


def _take(args: Namespace, held: Mapping[str, Any], path: str) -> None:
    taken = {option: held[option] for option in _wanted(args, held) if option in held}
    for option, value in taken.items():
        setattr(args, attribute(option), value + getattr(args, attribute(option)) if option in FOR_MODELS else value)
    if taken:
        spelt = (as_option(option.removeprefix("--"), str(value)) for option, value in taken.items())
        log.warning("%s: taken from it: %.400s", path, " ".join(filter(None, spelt)))


def other_quantities(args: Namespace, stored: Mapping[str, Any]) -> Iterator[str]:
    """Say so if the quantities are not those that were typed then. The library compares all other code."""
    then = _checked("--quantity", stored.get("--quantity"))
    if then and args.quantity and sorted(map(_bare, then)) != sorted(map(_bare, args.quantity)):
        yield f"The design was made with {_typed('--quantity', then)}, not {_typed('--quantity', args.quantity)}."


def _held(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Return the options that may be taken from a file: well-formed ones that are no code."""
    from ...classes.linear.formula.parsing import NAMED  # only saved options need these two
    from .models import catalog_name

    held = {option: _checked(option, stored.get(option)) for option in DATA}
    if stored.get("--formula") in NAMED:
        held["--formula"] = stored["--formula"]
    if (models := _checked("--model", stored.get("--model"))) and all(map(catalog_name, models)):
        held["--model"] = models
    return {option: value for option, value in held.items() if value is not None}


def _wanted(args: Namespace, held: Mapping[str, Any]) -> list[str]:
    """Return the options to take: those that were not given, and that fit those that were."""
    has_table = args.table is not None
    has_typed_places = any(option in held for option in FOR_PLACES)
    has_class = bool(args.formula or args.model or args.kind)
    wanted = []
    if not has_class and has_table != has_typed_places:
        wanted += ["--formula", "--model"]
    if not has_class and has_table:
        wanted.append("--class")
    if has_table or not has_typed_places:
        wanted += FOR_TABLES
    elif not args.grid:
        wanted += ["--mixture"] if args.factor else FOR_PLACES
    if args.model or "--model" in wanted:
        wanted += FOR_MODELS
    return [option for option in wanted if option in FOR_MODELS or value_of(args, option) is None]


def _with_given_parameters(args: Namespace, held: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the ranges and guesses that are given anew: all of them, if a model comes with its own."""
    given = {text.partition("=")[0].strip() for text in (*args.range, *args.guess)}
    if given and args.model:
        return {option: value for option, value in held.items() if option not in FOR_MODELS}
    kept = {
        option: [text for text in held.get(option, ()) if text.partition("=")[0].strip() not in given]
        for option in FOR_MODELS
    }
    return {option: value for option, value in {**held, **kept}.items() if value != []}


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
    options: dict[str, Any] = {"--class": facts.get("class"), "--model": facts.get("model")}
    try:
        models = facts.get("ranges", {})
        options["--range"] = [
            f"{model}{'.' * bool(model)}{name}={':'.join(map(repr, ends if isinstance(ends, list) else [ends]))}"
            for model, ranges in models.items()
            for name, ends in ranges.items()
        ]
        options["--guess"] = [f"{name}={value!r}" for name, value in facts.get("guess", {}).items()]
        if "region" in facts:
            options |= {"--where": [facts["region"]["where"]]} if facts["region"]["where"] else {}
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
    facts = design.problem.facts
    missing = []
    if not (args.model or args.formula):
        if facts.get("class") == "formula":
            missing.append("--formula")
        elif "model values" in facts and args.table is None:
            missing.append("--model")
    if "--where" in stored and (args.factor or args.mixture) and not args.where:
        missing.append("--where")
    if "--quantity" in stored and args.table is None and not args.quantity:
        missing.append("--quantity")
    if missing:
        options = " ".join(_typed(option, _checked(option, stored.get(option))) for option in missing)
        raise InputError(f"Code is never run from a file. {args.saved} was made with {options}; give that again.")
    if stored.get("has targets") and not args.targets:
        raise InputError(f"{args.saved} was made with --targets; give that file again.")


def _typed(option: str, value: str | list[str] | None) -> str:
    if value is None:
        return option
    texts = [value] if isinstance(value, str) else value
    return " ".join(f"{option} {quoted(''.join(filter(str.isprintable, text)))}" for text in texts)


def _bare(code: str) -> str:
    return "".join(code.split()).replace("^", "**")
