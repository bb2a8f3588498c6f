"""The selling company: its staff, the agent's grants, its policies and its price books."""

from collections.abc import Sequence
from datetime import date

from arc_crm.core.canonical import Record
from arc_crm.core.dates import spell_date
from arc_crm.core.dice import Dice
from arc_crm.core.money import major_units
from arc_crm.evidence.model import Block, Grid, Heading, Paragraph, Pdf, Workbook
from arc_crm.workflows.crm.tables import OPEN_STAGES
from arc_crm.workflows.kit.staging.ledger import Ledger
from arc_crm.workflows.kit.staging.names import PRODUCTS, TERRITORIES, NamePicker
from arc_crm.workflows.kit.staging.policy_wordings import WORDINGS
from arc_crm.world.tools import Tool


class Vendor(Ledger):
    """A ledger that starts with the selling company's own records. `topic` names the policy that governs the work."""

    def __init__(self, dice: Dice, topic: str, tools: Sequence[Tool], hard: bool) -> None:
        super().__init__(dice)
        self.tools = tools
        self.hard = hard
        self.names = NamePicker(dice.fork("names"))
        firm = self.names.firm()
        self.name = f"{firm.stem.written} Software {firm.legal_form}"
        self.domain = f"{firm.stem.handle}-software.example"
        self.currency = dice.pick(("USD", "USD", "EUR", "EUR", "GBP", "JPY"))
        self.territory, self.second_territory, self.former_territory = dice.sample(TERRITORIES, 3)

        self.agent = self.hire("Sales Operations Analyst")
        self.director = self.hire("Sales Director")
        self.controller = self.hire("Finance Controller")
        self.engineer = self.hire("Solutions Engineer")
        self.executives = [self.hire("Account Executive") for _ in range(4)]
        writes = [tool.name.partition(".")[2] for tool in tools if tool.kind == "write"]
        self._grant(tuple(action for action in writes if action != "notes.create"))

        self.policies: dict[str, Record] = {}
        self.retired_policies: dict[str, Record] = {}
        for policy_topic in dict.fromkeys((topic, "pipeline", "quotes")):
            # A forecast rests on the pipeline policy too.
            governs_the_work = policy_topic == topic or (policy_topic == "pipeline" and topic == "forecast")
            self._publish_policy(policy_topic, with_retired=governs_the_work)
        self.policy, self.retired_policy = self.policies[topic], self.retired_policies[topic]
        self.probabilities: dict[str, int] = self.policies["pipeline"]["rules"]["probability_by_stage"]
        self._publish_prices()

    def hire(self, role: str) -> Record:
        """Adds an employee who shares neither a given nor a family name with any other."""
        taken = {part for employee in self.rows["employees"] for part in employee["name"].split()}
        person = self.names.person()
        while taken.intersection(person.name.split()):
            person = self.names.person()
        return self.add("employees", name=person.name, email=person.email(self.domain), role=role)

    def hire_executive(self) -> Record:
        """Adds an account executive who owns nothing but what the story gives them."""
        self.executives.append(self.hire("Account Executive"))
        return self.executives[-1]

    def _grant(self, actions: tuple[str, ...]) -> None:
        """Grants the agent notes everywhere, and these actions in two territories. It adds some lapsed grants too."""

        def grant(action: str, territory: str, first: str, last: str) -> Record:
            scope = {"action": action, "territory": territory, "valid_from": first, "valid_until": last}
            return self.add("permissions", employee_id=self.agent["employee_id"], about=None, **scope)

        first, last = self.day_between(-300, -100), self.day_between(40, 200)
        grant("notes.create", "all", first, last)
        for action in actions:
            grant(action, self.territory, first, last)
            grant(action, self.second_territory, first, last)
        self.supersede(grant(self.dice.pick(actions), self.former_territory, self.day(-700), self.day(-330)))
        if self.hard:
            for action in self.dice.sample(actions, 3):
                self.supersede(grant(action, self.territory, self.day(-700), self.day(-301)))

    def _publish_policy(self, topic: str, with_retired: bool) -> None:
        """Adds the policy in force on a topic and, if `with_retired`, the version before it."""
        changed = self.dice.between(-120, -20)
        figures, retired_figures = draw_rules(self.dice, topic)
        # A version that is announced but not yet in force, so that the newest isn't always the one to follow.
        ends = self.dice.between(5, 40) if self.hard and with_retired and self.dice.chance(0.6) else None
        self.policies[topic] = self._policy(topic, figures, self.day(changed), self.day(ends) if ends else None)
        if ends:
            self.supersede(self._policy(topic, retired_figures, self.day(ends + 1), None))
        if with_retired:
            retired = self._policy(topic, retired_figures, self.day(changed - 400), self.day(changed - 1))
            self.retired_policies[topic] = retired
            self.supersede(retired)

    def _policy(self, topic: str, figures: Record, first: str, last: str | None) -> Record:
        """Adds and files one version of a policy, valid from `first` to `last`, or with no end."""
        period = f"This version applies from {spell_date(first)}" + (f" to {spell_date(last)}." if last else ".")
        today = self.day(0)
        is_in_force = first <= today <= (last or today)
        blocks = policy_blocks(topic, figures, period, retired=not is_in_force)
        title = WORDINGS[topic].title
        text = "\n\n".join(block.text for block in blocks)
        policy = self.add(
            "policies", topic=topic, title=title, valid_from=first, valid_until=last, rules=figures, text=text
        )
        carried = ("title", "valid_from", "valid_until", "rules", "text")
        self.file(Pdf(self.name, title, date.fromisoformat(first), blocks), [([policy], carried)])
        return policy

    def _publish_prices(self) -> None:
        """Adds the old price book and the one in force. A hard task may also have one that is yet to start."""
        changed = self.dice.between(-60, -12)
        products = [(f"{code}-{self.dice.between(100, 990)}", name) for code, name in self.dice.sample(PRODUCTS, 6)]
        old = [self.dice.between(40, 900) * 100 + self.dice.pick((0, 25, 49, 75)) for _ in products]
        # Each rises by 3 to 12%, is rounded down to a hundred minor units, and gets an uneven ending.
        new = [price * self.dice.between(103, 112) // 10_000 * 100 + self.dice.pick((33, 45, 87, 99)) for price in old]
        self.old_prices = self._price_book(products, old, self.day(changed - 730), self.day(changed - 1))
        ends = self.dice.between(5, 40) if self.hard and self.dice.chance(0.6) else changed + 364
        self.prices = self._price_book(products, new, self.day(changed), self.day(ends))
        if ends < changed + 364:
            coming = [price + self.dice.between(2, 30) * 100 for price in new]
            self.supersede(*self._price_book(products, coming, self.day(ends + 1), self.day(ends + 365)).values())
        self.supersede(*self.old_prices.values())

    def _price_book(
        self, products: list[tuple[str, str]], amounts: list[int], first: str, last: str
    ) -> dict[str, Record]:
        """Adds prices that are valid from `first` to `last`, and files their workbook. Returns them by SKU."""
        terms: Record = {"currency": self.currency, "valid_from": first, "valid_until": last}
        prices = {
            sku: self.add("prices", sku=sku, product=product, unit_price_minor=amount, **terms)
            for (sku, product), amount in sorted(zip(products, amounts, strict=True))
        }
        period = (date.fromisoformat(first), date.fromisoformat(last))
        rows = []
        for sku, price in prices.items():
            amount = price["unit_price_minor"]
            rows.append((sku, price["product"], major_units(amount, self.currency), amount, *period))
        header = ("SKU", "Product", f"Unit price ({self.currency})", "In minor units", "Valid from", "Valid until")
        table = Grid(header, tuple(rows))
        blocks = (Paragraph("List prices for one unit, before discount and tax."), table)
        carried = ("sku", "product", "currency", "unit_price_minor", "valid_from", "valid_until")
        self.file(
            Workbook(self.name, f"Price book ({self.currency})", period[0], blocks), [([*prices.values()], carried)]
        )
        return prices


def draw_rules(dice: Dice, topic: str) -> tuple[Record, Record]:
    """Draws a policy's figures: those in force, and the retired ones. Every drawn figure differs between the two."""
    if topic == "pipeline":
        current: dict[str, int] = {}
        retired: dict[str, int] = {}
        for stage, lowest in zip(OPEN_STAGES, (5, 20, 40, 60, 80), strict=True):
            current[stage], retired[stage] = dice.sample(range(lowest, lowest + 15, 5), 2)
        closed = {"closed_won": 100, "closed_lost": 0}
        return {"probability_by_stage": current | closed}, {"probability_by_stage": retired | closed}
    if topic == "quotes":
        return {"max_validity_days": dice.pick((45, 60, 75))}, {"max_validity_days": dice.pick((90, 120))}
    return {}, {}


def policy_blocks(topic: str, figures: Record, period: str, retired: bool) -> tuple[Block, ...]:
    """The body of one version of a policy. `period` is the sentence that says when it applies."""
    wording = WORDINGS[topic]
    rules = wording.retired_rules if retired else wording.rules
    blocks: list[Block] = [Heading("Purpose"), Paragraph(f"{wording.purpose} {period}"), Heading("Rules")]
    blocks += [Paragraph(f"{number}. {rule.format(**figures)}") for number, rule in enumerate(rules, start=1)]
    if by_stage := figures.get("probability_by_stage"):
        blocks.append(Grid(("Stage", "Probability (%)"), tuple(by_stage.items())))
    return (*blocks, Heading("Questions"), Paragraph("The Sales Director owns this policy, and reviews it each year."))
