"""A network from a lesson, by any of the four syntheses."""

import numpy as np

from ...rulelang import count_conditions
from ..evolution import Plan, Search
from ..lessons import Lesson, NothingToLearn, Proposal
from .operators import Parametric, StructuralParametric
from .problem import FIGURES, FINAL_ROWS, SEARCH_ROWS, Problem
from .simplification import CRITERION_WEIGHTS, Simplification
from .structures import Structural
from .writing import write_rules

_MEMBERS, _GENERATIONS, _PATIENCE = 12, 40, 12
_FINALISTS, _FINAL_STEPS = 4, 12
_HELD_OUT_SHARE = 0.2


def learn(lesson: Lesson) -> Proposal:
    synthesis = lesson.settings.synthesis or "structural-parametric"
    proposal = _SYNTHESES[synthesis](Problem(lesson))
    return proposal._replace(curves={"synthesis": synthesis, **proposal.curves})


def _parametric(problem: Problem) -> Proposal:
    search, genes = _dense(problem, problem.budget, 1.0)
    return _finished(problem, genes)._replace(curves={"search": search.record()})


def _structural_parametric(problem: Problem) -> Proposal:
    polisher = problem.polisher(*problem.lesson.sample(SEARCH_ROWS))
    search = Search(StructuralParametric(problem, polisher, problem.budget), problem.random)
    genes = search.run(_plan(problem, "Evolving a network")).genes
    return _finished(problem, genes[: 1 + _FINALISTS])._replace(curves={"search": search.record()})


def _structural(problem: Problem) -> Proposal:
    """Structures are found on most of the rows, and ranked on the others."""
    rows, weights = problem.lesson.sample(int(SEARCH_ROWS / (1 - _HELD_OUT_SHARE)))
    held = problem.lesson.labels.set_aside(round(1 / _HELD_OUT_SHARE), problem.random)[rows]
    operators = Structural(problem, problem.polisher(rows[~held], weights[~held]), problem.budget)
    search = Search(operators, problem.random)
    genes, figures = search.run(_plan(problem, "Evolving structures"))
    centres = [index for index in operators.groups(genes, figures[:, 0])[0] if figures[index, 2]]
    genes = genes[centres[:_FINALISTS] or [0]]
    held |= not held.any()
    networks = problem.layout.networks(genes)
    errors = problem.polisher(rows[held], weights[held]).descend(networks, 0).error
    ranked = np.argsort(errors + problem.gap_charge(networks), kind="stable")
    proposals = [_finished(problem, genes[[index]]) for index in ranked]
    structures = [
        {
            "held_out_error": round(float(errors[index]), 4),
            "conditions": count_conditions(proposal.rules),
            "inputs": [item.column for item in proposal.rules.inputs],
        }
        for index, proposal in zip(ranked, proposals, strict=True)
    ]
    best, *others = proposals
    entry = "{conditions} conditions, error {held_out_error:.3g}"
    listed = "; ".join(entry.format_map(structure) for structure in structures)
    note = f"Distinct structures, best first on rows set aside: {listed}."
    return best._replace(
        notes=[*best.notes, note + " The others are kept as 'alternatives'." * bool(others)],
        curves={"search": search.record(), "structures": structures},
        alternatives=[other.rules for other in others],
    )


def _simplification(problem: Problem) -> Proposal:
    """From a dense network of twice the size allowed."""
    dense_search, dense = _dense(problem, 2 * problem.budget, 1 / 3)
    before = dense_search.record()["criteria"]
    half = min(max(int(before["connections"]) // 2, 1), problem.budget)
    polisher = problem.polisher(*problem.lesson.sample(SEARCH_ROWS))
    operators = Simplification(problem, polisher, half)
    search, islands = Search(operators, problem.random), len(CRITERION_WEIGHTS)
    plan = _plan(problem, "Simplifying by each criterion", 1 / 3)
    plan = plan._replace(members=_MEMBERS // 2, islands=islands, migration=False)
    apart = search.run(plan, operators.thinned(dense[0], plan.members * islands))
    operators.merge(apart.figures)
    merged = search.run(_plan(problem, "Simplifying by all criteria", 2 / 3), apart.genes)
    chosen = operators.handicapped(*merged, 0).argmin()
    after = dict(zip(FIGURES, merged.figures[chosen].tolist(), strict=True))
    note = "Simplified from {:.0f} connections to {:.0f}, and a training error of {:.3g} to {:.3g}."
    note = note.format(*(side[key] for key in ("connections", "error") for side in (before, after)))
    curves = {"search": search.record(), "dense_search": dense_search.record()}
    proposal = _finished(problem, merged.genes[[chosen]])
    return proposal._replace(notes=[*proposal.notes, note], curves=curves)


_SYNTHESES = {
    "structural-parametric": _structural_parametric,
    "parametric": _parametric,
    "structural": _structural,
    "simplification": _simplification,
}


def _dense(problem: Problem, budget: int, effort: float) -> tuple[Search, np.ndarray]:
    polisher = problem.polisher(*problem.lesson.sample(SEARCH_ROWS))
    search = Search(Parametric(problem, polisher, budget), problem.random)
    return search, search.run(_plan(problem, "Evolving weights", effort)).genes[:1]


def _plan(problem: Problem, title: str, effort: float = 1.0) -> Plan:
    plan = Plan(title, _MEMBERS, _GENERATIONS, _PATIENCE)
    return plan.within(problem.lesson.settings, effort)


def _finished(problem: Problem, genes: np.ndarray) -> Proposal:
    """The fittest of a few networks, once they have been trained on more of the rows."""
    polisher = problem.polisher(*problem.lesson.sample(FINAL_ROWS))
    networks = problem.layout.networks(genes)
    best = problem.figures(networks, polisher.descend(networks, _FINAL_STEPS))[:, 0].argmin()
    network = problem.layout.networks(networks.genes()[[best]])
    if not network.connections().any():
        raise NothingToLearn
    return write_rules(problem, network, polisher.leeways(network))
