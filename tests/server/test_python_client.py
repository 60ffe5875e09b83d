import asyncio

import pytest

from harness import SERVER
from teamclient import AsyncClient, Client, Invalid, Refusal

pytestmark = pytest.mark.parametrize("server", [None, [SERVER]], ids=["in process", "server"])


def test_the_blocking_client(team, server):
    with Client(team.root, "api-core", server=server, environ=team.env) as client:
        client.listen(mode="wake")
        client.hold(paths=("src",))
        assert client.pause(for_="1m")["member"]["paused_until"]
        with pytest.raises(Invalid, match="card must be"):
            client.claim(card=1.5)
        with pytest.raises(Refusal) as raised:
            client.claim(card=1)
        assert (raised.value.id, raised.value.repair) == ("card.unknown", "team list")
        team.lead.assign(team.lead.add(), to="api-core")
        notifications = client.notifications(timeout=30)
        assert [next(notifications)[0] for _ in range(2)] == ["team/mail", "team/wake"]
        assert list(client.notifications(timeout=0.05)) == []


def test_the_asyncio_client(team, server):
    async def main():
        async with AsyncClient(team.root, "api-core", server=server, environ=team.env) as client:
            team.lead.add()
            asking = asyncio.create_task(client.ask(to="lead", wait=True))
            async for method, _ in client.notifications():
                if method == "team/waiting":
                    break
            assert (await client.next())["card"]["id"] == "1"
            team.lead.answer(team.lead.mail()[0]["id"], text="fine")
            assert (await asking)["answer"]["text"] == "fine"
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(client.wait(), 0.1)
            assert (await client.me())["name"] == "api-core"

    asyncio.run(asyncio.wait_for(main(), 60))


def test_the_asyncio_clients_notifications_end_after_a_silence(team, server):
    async def main():
        async with AsyncClient(team.root, "api-core", server=server, environ=team.env) as client:
            await client.listen(mode="on")
            assert [each async for each in client.notifications(timeout=0.05)] == []
            team.lead.send("api-core", text="hello")
            method, params = await anext(client.notifications(timeout=30))
            assert (method, params["mail"]["text"]) == ("team/mail", "hello")
            assert [each async for each in client.notifications(timeout=0)] == []

    asyncio.run(asyncio.wait_for(main(), 60))
