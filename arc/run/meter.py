"""Booking a run's usage as it happens, so that a killed run counts, and holding it to the budgets."""

from dataclasses import replace

from arc.backends import prices
from arc.backends.events import Usage
from arc.run.state import Ending, Run
from arc.store import cycles
from arc.store.outcomes import Outcome
from arc.tasks import lifecycle, pauses

# USD per million tokens of an agent whose model has no known price, so that the budgets bind all the same.
_STAND_IN_PRICE = {"input": 3.0, "output": 15.0, "cache_read": 0.3}


class Meter:
    def __init__(self, run: Run, price: dict[str, float], address: str = "") -> None:
        """`address` is an OpenAI-style provider's, whose list prices apply."""
        self._run, self._price, self._address = run, price, address
        self._model = run.cycle.model
        self._booked_usd, self._unpriced_tokens = 0.0, 0
        self._notional_usd = 0.0
        # The provider's latest total, and what is booked for replies that it leaves out.
        self._total_usd, self._unbilled_usd, self._unbilled_tokens = 0.0, 0.0, 0
        # The sum of the estimates that are booked, if there have been any.
        self._estimates: Usage | None = None

    def add(self, usage: Usage) -> Ending | None:
        """Book the usage, and say which budget it has reached, if any."""
        if usage.begins_reply:
            self._unbilled_usd = self._booked_usd - self._total_usd
            self._unbilled_tokens = self._unpriced_tokens
        if usage.replaces and self._estimates:
            self._book(_sum(Usage(), self._estimates, -1), -self._booked_usd, -self._unpriced_tokens)
        elif usage.estimated:
            self._estimates = _sum(usage, self._estimates or Usage())
        tokens = usage.input + usage.cache_read + usage.cache_write + usage.output
        self._book(usage, *self._price_of(usage, tokens))
        return self.over_budget()

    def _book(self, usage: Usage, cost: float, unpriced: int) -> None:
        run, app = self._run, self._run.app
        tokens_in = usage.input + usage.cache_read + usage.cache_write
        self._booked_usd += cost
        self._unpriced_tokens += unpriced
        # A total that corrects the estimates downwards takes back no more than was booked as notional.
        notional = max(cost if usage.notional else 0.0, -self._notional_usd)
        notional = min(notional, self._booked_usd - self._notional_usd)
        self._notional_usd += notional

        def book() -> None:
            if usage.model and usage.model != self._model:
                cycles.update(app.db, run.cycle.id, model=app.clean(usage.model)[:200])
            cycles.book(
                app.db,
                run.cycle,
                day=app.today(),
                sensor=run.task.sensor or "",
                tokens_in=tokens_in,
                tokens_out=usage.output,
                cache_read=usage.cache_read,
                cache_write=usage.cache_write,
                cost_usd=cost,
                unpriced_tokens=unpriced,
                notional_usd=notional,
            )

        app.db.persist(book)
        self._model = usage.model or self._model

    def _price_of(self, usage: Usage, tokens: int) -> tuple[float, int]:
        """The cost and the unpriced tokens: by the owner's price, else the provider's total, else Arc's list."""
        # A run that failed may report a total of zero, though its tokens were billed.
        if usage.total_usd is not None and not self._price and (usage.total_usd or not self._booked_usd):
            self._total_usd = usage.total_usd
            owed = usage.total_usd + self._unbilled_usd
            return owed - self._booked_usd, self._unbilled_tokens - self._unpriced_tokens
        cost = prices.cost(usage, usage.model or self._model, self._price, self._address)
        if cost is None:
            cost = prices.cost(usage, self._run.cycle.model, self._price, self._address)
        if cost is None and (usage.estimated or self._estimates):
            # An agent doesn't say who its provider is, so the prices of the model's maker apply.
            listed = prices.cost(usage, usage.model or self._model, {}, prices.ANY_PROVIDER)
            if listed is None:
                return prices.cost(usage, "", _STAND_IN_PRICE) or 0.0, tokens
            cost = listed
        if cost is None or usage.estimated:
            return cost or 0.0, tokens
        return cost, 0

    def over_budget(self) -> Ending | None:
        app = self._run.app
        if pauses.task_allowance(app, lifecycle.get(app, self._run.task.id)) <= 0:
            return Ending(Outcome.OVER_BUDGET)
        reason = pauses.day_over_budget(app)
        return Ending(Outcome.DAY_OVER_BUDGET, f"Stopped, because {reason}") if reason else None


def _sum(usage: Usage, other: Usage, sign: int = 1) -> Usage:
    return replace(
        usage,
        input=usage.input + sign * other.input,
        output=usage.output + sign * other.output,
        cache_read=usage.cache_read + sign * other.cache_read,
        cache_write=usage.cache_write + sign * other.cache_write,
    )
