"""Runs the steps of a schedule, as the function that AOTAutograd calls."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from torch.fx import Node

from fusec.dispatch import Dispatcher
from fusec.piece import GraphFacts
from fusec.schedule import Schedule
from fusec.settings import Plan, PlanStep, settings


class Runner:
    """Each value has a slot, which is cleared as soon as its last reader has been given it."""

    def __init__(self, schedule: Schedule, facts: GraphFacts) -> None:
        self._boxed_call = True  # AOTAutograd looks for this among the attributes that it copies.
        self._facts = facts
        self.is_reported = False
        self._dispatchers = schedule.dispatchers

        # One piece may take just the inputs, and give just the outputs.
        self.whole_graph: Dispatcher | None = None
        ends = [(step.reads, step.writes) for step in schedule.steps]
        if self._dispatchers and ends == [(schedule.inputs, schedule.outputs)]:
            self.whole_graph = self._dispatchers[0]

        slots = {node: slot for slot, node in enumerate(schedule.inputs)}
        self._rest: list[Any] = []  # the slots that follow the inputs, as a call finds them

        def add_slot(value: Any = None) -> int:
            self._rest.append(value)
            return len(schedule.inputs) + len(self._rest) - 1

        slots.update((node, add_slot(value)) for node, value in schedule.constants.items())
        slots.update((node, add_slot()) for step in schedule.steps for node in step.writes)
        self._outputs = [slots[n] if isinstance(n, Node) else add_slot(n) for n in schedule.outputs]

        needed = set(self._outputs)
        self._steps: list[tuple[Any, list[int], list[int], slice]] = []
        for step in reversed(schedule.steps):
            reads = [slots[node] for node in step.reads]
            first = slots[step.writes[0]] if step.writes else 0
            last_reads = [slot for slot in reads if slot not in needed]
            writes = slice(first, first + len(step.writes))
            self._steps.insert(0, (step.function, reads, last_reads, writes))
            needed.update(reads)

    def __call__(self, arguments: list[Any]) -> list[Any]:
        values = arguments + self._rest
        arguments.clear()
        try:
            for function, reads, last_reads, writes in self._steps:
                inputs = [values[slot] for slot in reads]
                for slot in last_reads:
                    values[slot] = None
                values[writes] = function(inputs)
        finally:
            if not self.is_reported:
                self._report()
        return [values[slot] for slot in self._outputs]

    def _plan_steps(self) -> Iterator[PlanStep]:
        done = 0
        for dispatcher in self._dispatchers:
            for node in dispatcher.piece.host_calls:
                yield PlanStep({"kind": "library", "external": str(node.target)}, [node])
            done += len(dispatcher.piece.host_calls)
            steps = dispatcher.programs[0].steps if dispatcher.programs else []
            for step in steps:
                step.fields["reads"] = [done + index for index in step.fields.get("reads", ())]
                yield step
            done += len(steps)

    def _report(self) -> None:
        self.is_reported = True
        if settings.observer:
            is_random = any(p.is_random for d in self._dispatchers for p in d.programs)
            facts = self._facts
            steps = list(self._plan_steps())
            settings.observer.plan(Plan(facts.compile_id, facts.is_backward, steps, is_random))
