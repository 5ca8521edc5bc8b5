import httpx
import pytest


class Client(httpx.Client):
    """What the page does, without a browser."""

    def __init__(self, address):
        super().__init__(trust_env=False, timeout=300)
        self.base_url = self.get(address, follow_redirects=True).url
        self.session = self.view()["session"]

    def view(self):
        return self.get("view").json()

    def do(self, name, /, **values):
        answer = self.post(f"do/{name}", params={"session": self.session}, json=values)
        if answer.is_success:
            self.session = answer.json()["view"]["session"]
        return answer


@pytest.fixture
def connect():
    clients = []
    yield lambda address: clients.append(Client(address)) or clients[-1]
    for client in clients:
        client.close()
