"""A job of your own: arc-crm qualify --workflows examples/site_visits.py

It adds a table of visits, whose tool `apps.visits.book` books one. The CRM's city may be out of date.
"""

from dataclasses import dataclass

from arc_crm.authoring import Call, Client, Fact, Field, Job, Table

CITIES = ("Aberdeen", "Bristol", "Cork", "Derby", "Ghent", "Leeds", "Lyon", "Porto")


@dataclass(frozen=True, eq=False)
class Move(Fact):
    """A client told us of a new head office."""

    in_passing = True
    city: str
    sender: str
    done: bool


def book(client_id: str, city: str) -> Call:
    return Call("apps.visits.book", {"client_id": client_id, "city": city})


class SiteVisits(Job):
    name = "site-visits"
    title = "Book the site visits"
    request = "Could you book this year's site visit for {clients}?"
    article = (
        "Each client gets one visit, in the city of its head office. That is the city in the CRM, unless the contact "
        "with the role signatory has told us by mail, on any subject, that the head office has moved. A move that is "
        "only being considered, or that someone else reports, changes nothing."
    )
    tables = (Table("visits", "VIS", "This year's site visits.", [Field("city", "text", "The city's name.")], "book"),)
    easy_reads = ("crm.clients.get", "mail.threads.search", "mail.threads.get")
    wordings = {  # noqa: RUF012
        "move": {
            "held_out": [
                "The boxes are finally unpacked, and the company is now run from {city}. The old building has gone.",
                "Our headquarters have been in {city} since the start of the month, so forget the previous address.",
                "You'll find me and the rest of the board in {city} these days. That is our main base, for good.",
                "We handed back the keys to the former head office, and everything central now happens in {city}.",
                "The relocation is over at last. {city} is home for the management team and all who sat with us.",
                "Please treat {city} as our principal place of business. We finished shifting there a fortnight ago.",
                "After years of arguing we have settled head office in {city}, and the coffee is already better.",
                "The brass plate went up on our new HQ in {city}, and nobody works at the last one any more.",
            ],
            "train": [
                "We've upped sticks, and the firm's headquarters is in {city} from here on. The lease is ten years.",
                "The removal vans have been and gone. Head office is {city}, and the earlier premises stand empty.",
                "I write from our new main office in {city}, where all the directors have been installed for weeks.",
                "Everything that used to be at the old HQ has transferred to {city}, including me and the kettle.",
                "Our central base has changed to {city}. It is permanent, whatever the sign outside still says.",
                "We completed the move of our head office to {city}, on time and only a little over budget.",
                "The business is managed out of {city} now, as the former site has been sold to a developer.",
                "Do note that {city} has become our principal address, and the board sits there every day.",
            ],
        },
        "move_twin": {
            "held_out": [
                "Some of the board would like the company run from {city}. No boxes are packed, and none may ever be.",
                "You may hear that our headquarters are going to {city}. That is gossip, and the address stands.",
                "We viewed a building in {city} as a possible main base, and decided to stay exactly where we are.",
                "The relocation to {city} has been shelved, so the management team keeps its present desks.",
                "We've taken a small store room in {city}. Head office hasn't budged, and isn't about to.",
                "An agent keeps sending me keys to view places in {city}. For now it's only window shopping.",
                "If the rent rises again, {city} might become our principal place of business. Nothing is settled.",
                "A consultant suggests a new HQ in {city}. We thanked them, paid them and carried on as before.",
            ],
            "train": [
                "There's talk of upping sticks for {city}, though the lease here has years left and nobody is keen.",
                "Don't book any removal vans. Head office in {city} is one option on a slide, and no more than that.",
                "I write from a hotel in {city}, where I'm at a conference. Our main office is where it always was.",
                "Two of our engineers have transferred to {city}. The HQ stays put, along with me and the kettle.",
                "We costed a central base in {city}, and the figures were frightening, so that idea is dead.",
                "The directors will debate a move to {city} next year. Until they do, assume no change at all.",
                "A developer has offered us premises in {city}. We haven't replied, and I doubt that we will.",
                "{city} was runner-up when we chose our principal address, and some here still grumble about it.",
            ],
        },
    }

    def draw(self, history, dice) -> None:
        for client in history.all(Client):
            if history.happens(dice, 0.6):
                city = dice.pick([each for each in CITIES if each != client.city])
                sender, done = dice.pick([*[("signatory", True)] * 3, ("signatory", False), ("buyer", True)])
                history.add(Move(client.about, city, sender, done), "moved", is_twin=sender != "signatory" or not done)

    def write(self, history, scribe) -> None:
        for move in history.all(Move):
            scribe.mail(move, "move" if move.done else "move_twin", sender=move.sender, city=move.city)

    def decide(self, facts, client_id) -> list[Call]:
        moves = [move.city for move in facts.of(Move, client_id) if move.done and move.sender == "signatory"]
        return [book(client_id, moves[-1] if moves else facts.one(Client, client_id).city)]

    def blanket(self, facts, client_id) -> dict[str, list[Call]]:
        return {"visit them all in Leeds": [book(client_id, "Leeds")]}

    def read(self, reader, candidates) -> None:
        for client_id in candidates:
            contacts = reader.read("crm.clients.get", client_id=client_id)["contacts"]
            signatory = next(contact["name"] for contact in contacts if contact["role"] == "signatory")
            for thread in reader.read_all("mail.threads.search", client_id=client_id, sender=signatory):
                reader.read("mail.threads.get", thread_id=thread["thread_id"])
