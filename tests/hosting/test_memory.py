"""The cap on the memory of a server's episodes."""

import pytest

import arc_crm
from tests.support import CORE, TOKEN, act, calls, control, create, note_on_a_client, request

LONG_NOTE = ("arccrm.notes.create", note_on_a_client("😀" * 10_000))
"""Its text is 120,000 bytes of JSON: twice in the trace, and with a weight of eight as a row. That is 1.15 MiB."""


def memory(server):
    return request(f"{server.url}/episodes", **TOKEN).json["memory_mib"]


def delete(url):
    assert request(url.rstrip("/"), method="DELETE", **TOKEN).status == 204


def test_a_company_counts_once_and_another_is_refused_until_it_is_gone(host):
    # New episodes may take 45 MiB, and a large company takes between 23 and 40.
    server = host("--max-memory", 60)
    first = create(server.url, "commissions-par-1000").json["url"]
    assert 23 < memory(server) < 40
    made = [create(server.url, each) for each in ("commissions-par-1000", "inbox-tight-1000")]
    refused = create(server.url, "commissions-par-1001")
    assert ([each.status for each in (*made, refused)], "--max-memory" in refused.text) == ([201, 201, 429], True)
    for url in (first, *(each.json["url"] for each in made)):
        delete(url)
    assert (memory(server), create(server.url, "commissions-par-1001").status) == (0, 201)


def test_an_episode_that_grows_is_counted_and_at_the_cap_is_stopped_with_no_verdict(host):
    # The two start with about 1.5 MiB. New episodes may take 9, and calls 12.
    server = host("--max-memory", 12)
    with arc_crm.Client(server.url, "open-sesame") as client:
        glutton, modest = client.start(CORE[0]), client.start(CORE[0])
        before = memory(server)
        assert act(glutton.url, [LONG_NOTE] * 7) == [200] * 7
        assert memory(server) - before == pytest.approx(7 * 1.15, abs=0.2)
        assert [create(server.url).status, control(glutton.url, "fork").status] == [429, 429]
        assert act(glutton.url, [LONG_NOTE] * 4)[-1] == 429
        with pytest.raises(arc_crm.EpisodeError, match="memory is at its cap"):
            glutton.call(*LONG_NOTE)
        with pytest.raises(arc_crm.EpisodeError, match="no verdict"):
            glutton.grade()
        assert set(act(modest.url, calls(CORE[0]))) == {200}
        assert modest.grade().strict_pass
        glutton.close()
        assert create(server.url).status == 201


def test_an_episode_that_was_stopped_goes_on_once_there_is_room(host):
    server = host("--max-memory", 12)
    one, other = (create(server.url).json["url"] for _ in range(2))
    assert act(other, [LONG_NOTE] * 5) == [200] * 5
    assert act(one, [LONG_NOTE] * 6)[-1] == 429
    delete(other)
    assert (act(one, [LONG_NOTE]), control(one, "grade").status) == ([200], 200)


def test_on_disk_others_are_unloaded_for_an_episode_that_grows(host, tmp_path):
    server = host("--max-memory", 12, "--episodes", tmp_path)
    urls = [create(server.url).json["url"] for _ in range(2)]
    assert [act(url, [LONG_NOTE] * 6) for url in urls] == [[200] * 6] * 2
    assert (request(f"{server.url}/episodes", **TOKEN).json["live"], memory(server) < 12) == (1, True)
    assert act(urls[0], [LONG_NOTE]) == [200]
