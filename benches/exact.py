"""Solves one of tilesat's extraction problems exactly, as an integer program."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, milp
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

RELATIVE_GAP = 1e-4


@dataclass(frozen=True)
class Alternative:
    goal: int
    subgoals: list[int]
    violations: int
    cycles: float


@dataclass(frozen=True)
class Solution:
    picked: list[int]
    # No choice with as few violations has fewer cycles. It is the cycles of `picked` if `is_optimal`.
    bound: float
    is_optimal: bool


@dataclass(frozen=True)
class Problem:
    """Goals below `roots` are needed, and so is each subgoal of a picked alternative. The picks may form no cycle."""

    roots: int
    alternatives: list[Alternative]

    def price(self, picked: list[int]) -> tuple[int, float]:
        """Violations come first, since a forbidden op outweighs any saving."""
        chosen = [self.alternatives[index] for index in picked]
        return sum(each.violations for each in chosen), sum(each.cycles for each in chosen)

    def reachable(self, picked: Iterable[int]) -> list[int]:
        """Those of `picked` that the roots need."""
        of_goal = {self.alternatives[index].goal: index for index in picked}
        live, worklist = [], list(range(self.roots))
        while worklist:
            if (index := of_goal.pop(worklist.pop(), None)) is not None:
                live.append(index)
                worklist += self.alternatives[index].subgoals
        return live

    def cycles_among(self, picked: Iterable[int]) -> list[set[int]]:
        """The goals of each strongly connected component that has a cycle."""
        edges = [
            (each.goal, subgoal) for each in map(self.alternatives.__getitem__, picked) for subgoal in each.subgoals
        ]
        if not edges:
            return []
        size = 1 + max(map(max, edges))
        graph = csr_array((np.ones(len(edges)), tuple(zip(*edges, strict=True))), shape=(size, size))
        component = connected_components(graph, connection="strong")[1]
        members = defaultdict(set)
        for goal, subgoal in edges:
            if component[goal] == component[subgoal]:
                members[component[goal]].add(goal)
        return list(members.values())


class Program:
    """One binary variable for each alternative. Constraints against cycles are added only as cycles appear."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self.of_goal: dict[int, list[int]] = defaultdict(list)
        self.entries: list[tuple[int, int, float]] = []
        self.limits: list[tuple[float, float]] = []
        for index, alternative in enumerate(problem.alternatives):
            self.of_goal[alternative.goal].append(index)
        for goal, own in list(self.of_goal.items()):
            self.constrain(dict.fromkeys(own, 1), int(goal < problem.roots), 1)
            for subgoal in {subgoal for index in own for subgoal in problem.alternatives[index].subgoals}:
                users = [index for index in own if subgoal in problem.alternatives[index].subgoals]
                self.require(users, self.of_goal[subgoal])
        for goals in problem.cycles_among(range(len(problem.alternatives))):
            self.forbid_cycle(goals)

    def constrain(self, weights: dict[int, int], least: float, most: float) -> None:
        self.entries += [(len(self.limits), index, weight) for index, weight in weights.items()]
        self.limits.append((least, most))

    def require(self, conditions: list[int], options: list[int]) -> None:
        """If one of `conditions` is picked, so is one of `options`."""
        weights = dict.fromkeys(options, 1)
        for index in conditions:
            weights[index] = weights.get(index, 0) - 1
        self.constrain(weights, 0, np.inf)

    def forbid_cycle(self, goals: set[int]) -> None:
        """If any of these goals is computed, the first of them to be computed uses none of the others."""
        alternatives = self.problem.alternatives
        exits = [at for goal in goals for at in self.of_goal[goal] if goals.isdisjoint(alternatives[at].subgoals)]
        for goal in goals:
            self.require(self.of_goal[goal], exits)

    def minimize(self, prices: list[float], known: list[int], deadline: float) -> Solution:
        """When time runs out, returns the best choice so far, which may be `known`, and the best bound."""
        ceiling = sum(prices[index] for index in known)
        if ceiling == 0:
            return Solution(known, 0, is_optimal=True)
        # An alternative that is dearer than the whole known choice is of no use, and would spoil the scaling.
        scale = 1e6 / ceiling
        objective, is_useful = np.minimum(prices, ceiling) * scale, np.array(prices) <= ceiling
        bound = 0.0
        while (seconds := deadline - time.process_time()) > 0:
            rows, columns, weights = zip(*self.entries, strict=True)
            matrix = csr_array((weights, (rows, columns)), shape=(len(self.limits), len(prices)))
            result = milp(
                objective,
                integrality=np.ones(len(prices)),
                bounds=Bounds(0, is_useful),
                constraints=LinearConstraint(matrix, *zip(*self.limits, strict=True)),
                options={"time_limit": seconds, "mip_rel_gap": RELATIVE_GAP},
            )
            if result.x is None:
                continue
            bound = max(bound, result.mip_dual_bound / scale)
            if bound >= ceiling * (1 - RELATIVE_GAP):
                return Solution(known, ceiling, is_optimal=True)
            picked = self.problem.reachable(np.flatnonzero(result.x > 0.5).tolist())
            cycles = self.problem.cycles_among(picked)
            for goals in cycles:
                self.forbid_cycle(goals)
            if not cycles and (price := sum(prices[index] for index in picked)) <= ceiling:
                known, ceiling = picked, price
            if result.success and not cycles:
                return Solution(known, ceiling, is_optimal=True)
        return Solution(known, bound, is_optimal=False)


def solve(problem: Problem, known: list[int], seconds: float) -> Solution:
    """The choice with the fewest violations, and among those the fewest cycles. `known` is any valid choice."""
    if len({alternative.goal for alternative in problem.alternatives}) == len(problem.alternatives):
        return Solution(known, problem.price(known)[1], is_optimal=True)
    program, deadline = Program(problem), time.process_time() + seconds
    violations = [alternative.violations for alternative in problem.alternatives]
    soundest = program.minimize(list(map(float, violations)), known, deadline - seconds / 2).picked
    if problem.price(soundest) < problem.price(known):
        known = soundest
    program.constrain({index: count for index, count in enumerate(violations) if count}, 0, problem.price(known)[0])
    return program.minimize([alternative.cycles for alternative in problem.alternatives], known, deadline)
