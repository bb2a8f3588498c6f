"""How the facts of the credit review are drawn, and put into the records."""

from datetime import date, timedelta

from arc_crm.assignments.jobs.credit_holds.facts import (
    Complaint,
    CreditFigures,
    Dispute,
    LongerTerms,
    PaymentPlan,
    ReturnedDebit,
    UnappliedPayment,
)
from arc_crm.assignments.jobs.credit_holds.rules import DISPUTE_IN, PLAN_IN
from arc_crm.assignments.jobs.renewal_book.facts import Sale
from arc_crm.authoring import (
    FIRM,
    MARGIN,
    Client,
    CreditNote,
    Dice,
    Firm,
    History,
    Invoice,
    Person,
    Scribe,
    contact_in,
    next_workday,
    workday_between,
)

_USELESS_REFERENCES = ("", "", "PAYMENT", "SUPPLIER PMT", "SOFTWARE", "AP RUN", "ON ACCOUNT")
_RETURNS = ("RETURNED DD", "DD UNPAID", "DEBIT RECALLED")


def draw(history: History, dice: Dice) -> None:
    history.add(CreditFigures(FIRM, history.today, dice.pick((5, 7, 10, 14)), 100_000 * dice.pick((8, 10, 12))))
    for client in history.all(Client):
        _LedgerDraw(history, dice, client).draw()


class _LedgerDraw:
    """Draws what became of one client's invoices."""

    def __init__(self, history: History, dice: Dice, client: Client) -> None:
        self.history, self.dice, self.client, self.firm = history, dice, client, history.one(Firm)
        self.invoices = history.of(Invoice, client.about)
        self.behind = [invoice for invoice in self.invoices if invoice.is_long_due and not invoice.paid_on]

    def draw(self) -> None:
        history, dice, behind = self.history, self.dice, self.behind
        for invoice in behind:
            if history.happens(dice, 0.9):
                dice.weighted({self._dispute: 4, self._plan: 4, self._longer_terms: 1})(invoice)
        if behind and history.happens(dice, 0.2 * len(behind) ** 2):
            self._payment()
        if behind and history.happens(dice, 0.3):
            kind, amount = dice.pick(("billing_error", "billing_error", "goodwill")), min(b.amount for b in behind)
            note = CreditNote(self.client.about, kind, self._day(behind[0]), amount * dice.between(1, 3) // 1000 * 100)
            history.add(note, "credit-note", kind != "billing_error")
        debits = [bill for bill in self.invoices if bill.by_debit and bill.is_long_due and bill.paid_on]
        if debits and not behind and history.befalls(dice, 0.25 * history.size.eventfulness):
            self._return(debits[-1])

    def _day(self, invoice: Invoice) -> date:
        """Draws a day on which something is done about an unpaid invoice, before the next quarter's is issued."""
        first = invoice.issued_on + timedelta(days=self.firm.terms_days + 7)
        return workday_between(self.dice, first, min(first + timedelta(days=20), self.history.day(-6)))

    def _colleague(self) -> Person:
        return self.firm.controller if self.dice.chance(0.65) else self.client.owner

    def _dispute(self, invoice: Invoice) -> None:
        history, about, ours = self.history, self.client.about, self._colleague()
        buyer, place = contact_in(history, about, "buyer").person, history.place(self.dice, DISPUTE_IN)
        raised = history.add(Complaint(about, buyer, place, self._day(invoice), True, invoice, to=ours))
        day = raised.day if place == "call" else next_workday(raised.day)
        answer = Dispute(about, ours, place, day, history.settles(self.dice), invoice, follows=raised)
        history.add(answer, "dispute-accepted")

    def _plan(self, invoice: Invoice) -> None:
        """Draws an answer on whether the invoice may wait. A few such dates have passed by now."""
        history, dice, day = self.history, self.dice, self._day(invoice)
        until, place = workday_between(dice, history.day(6), history.day(45)), history.place(dice, PLAN_IN)
        if day < history.day(-30) and dice.chance(0.12):
            until = workday_between(dice, day + timedelta(days=10), history.today - MARGIN)
        plan = PaymentPlan(self.client.about, self._colleague(), place, day, history.settles(dice), invoice, until)
        history.add(plan, "payment-plan")

    def _longer_terms(self, invoice: Invoice) -> None:
        """Draws an amendment under which the invoice isn't overdue yet.

        Where none can be dated between it and the invoice before, or it isn't the last that is behind, it is disputed.
        """
        history, about = self.history, self.client.about
        earlier = [bill.issued_on for bill in self.invoices if bill.issued_on <= invoice.issued_on and bill != invoice]
        first = max([invoice.issued_on - timedelta(days=20), *earlier]) + timedelta(days=1)
        if invoice is not self.behind[-1] or not earlier or invoice.issued_on - first < MARGIN:
            self._dispute(invoice)
            return
        late_by = (history.today + MARGIN - invoice.issued_on).days - history.one(CreditFigures).grace_days
        days = next(term for term in (45, 60, 75, 90, 120, 150, 180) if term > late_by)
        day = workday_between(self.dice, first, invoice.issued_on - timedelta(days=1))
        signatory = contact_in(history, about, "signatory").person
        history.add(LongerTerms(about, signatory, "amendment", day, history.settles(self.dice), days), "longer-terms")

    def _payment(self) -> None:
        """Draws a payment that the ledger couldn't apply. A twin's is for another sum, or from a namesake."""
        dice, client, oldest = self.dice, self.client, self.behind[0]
        weights = {
            "paid-by-parent": 6 if client.group and not self.history.of(Sale, client.about) else 0,
            "paid-under-former-name": 4 if client.former_name else 0,
            "one-payment-for-two": len(self.behind) - 1,
            "paid-short": 3,
        }
        name, is_real = dice.weighted(weights), dice.chance(0.7)
        payer, amount, last = client.name, oldest.amount, oldest
        if client.group and name == "paid-by-parent":
            payer, amount = client.group.name, amount + (0 if is_real else 10 * dice.between(700, 9000) + 5)
        elif client.former_name and name == "paid-under-former-name":
            namesake = f"{client.former_name.partition(' ')[0]} {dice.pick(('Estates', 'Motors', 'Print'))} Ltd"
            payer = client.former_name if is_real else namesake
        elif name == "one-payment-for-two":
            last = self.behind[-1]
            amount += last.amount - (0 if is_real else last.amount // 10 + 5)
        else:
            amount -= amount * (dice.between(3, 15) if is_real else dice.between(40, 90)) // 1000
        # Nobody asks for time on an invoice, or contests it, once they have paid it.
        talks = [said.day for kind in (Complaint, PaymentPlan) for said in self.history.of(kind, client.about)]
        booked_on = max([self._day(last), *(next_workday(next_workday(day)) for day in talks)])
        self.history.add(UnappliedPayment(payer, booked_on, amount), name, not is_real)

    def _return(self, invoice: Invoice) -> None:
        """Has the bank return an invoice's debit, which the client may then dispute. A twin's is collected again."""
        assert invoice.paid_on
        returned_on = next_workday(next_workday(invoice.paid_on))
        again = None if self.dice.chance(0.7) else next_workday(next_workday(returned_on))
        # One that was paid late, in the last few days, hasn't had the time.
        if invoice.paid_on < self.history.day(-10):
            self.history.add(ReturnedDebit(invoice.about, invoice, returned_on, again), "returned-debit", bool(again))
            if not again and self.history.happens(self.dice, 0.7):
                self.dice.pick((self._dispute, self._plan))(invoice)


def write(history: History, scribe: Scribe) -> None:
    def bank_line(fact: ReturnedDebit | UnappliedPayment, **columns: object) -> None:
        scribe.row(fact, "bank", **columns, status="unapplied")

    for payment in history.all(UnappliedPayment):
        reference, day = scribe.dice.pick(_USELESS_REFERENCES), payment.booked_on
        bank_line(payment, payer=payment.about.upper(), reference=reference, booked_on=day, amount_minor=payment.amount)
    for debit in history.all(ReturnedDebit):
        number, amount = debit.invoice.invoice_id, debit.invoice.amount
        payer, reference = history.one(Client, debit.about).name.upper(), f"{scribe.dice.pick(_RETURNS)} {number}"
        bank_line(debit, reference=reference, payer=payer, booked_on=debit.returned_on, amount_minor=-amount)
        if again := debit.collected_again_on:
            bank_line(debit, reference=f"DD REPRESENTED {number}", payer=payer, booked_on=again, amount_minor=amount)
    for complaint in history.all(Complaint):
        scribe.say(complaint, "dispute_raised", invoice=complaint.invoice.invoice_id)
    for dispute in history.all(Dispute):
        scribe.say(dispute, "dispute_accepted")
    for plan in history.all(PaymentPlan):
        scribe.say(plan, "payment_plan", invoice=plan.invoice.invoice_id, date=plan.until)
    for terms in history.all(LongerTerms):
        scribe.say(terms, "longer_terms", days=terms.days)
