from app.demo.client import Client


async def fill(admin: Client) -> None:
    pass
