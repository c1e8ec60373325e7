"""A person at the console, who works with a mouse or with the keyboard alone."""

from contextlib import asynccontextmanager, closing
from urllib.parse import urlencode

from playwright.async_api import expect

PASSWORD = "pale-otter-lamp"

_MOST_TABS = 150
_WHERE_FOCUS_IS = """target => {
    const focused = document.activeElement;
    if (target === focused) return "there";
    const isBefore = focused.compareDocumentPosition(target) & Node.DOCUMENT_POSITION_PRECEDING;
    return isBefore ? "past" : "short";
}"""


class Console:
    """Finds things by role and name, as a screen reader would, and in the dialog if one is up."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.main = page.get_by_role("main")
        self.dialog = page.get_by_role("dialog")
        self.title = page.get_by_role("heading", level=1)
        self.rows = self.main.locator("[data-row]")
        self.alert = page.get_by_role("alert")
        self.faults = []
        self.requests = []
        self._listeners = {
            "pageerror": lambda error: self.faults.append(error),
            "console": self._note_message,
            "request": self._note_request,
        }
        for event, listener in self._listeners.items():
            page.on(event, listener)

    def close(self):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def _note_message(self, message):
        # A refusal by the API is logged too, and is no fault of the page.
        if message.type == "error" and "/api/v1/" not in message.location["url"]:
            self.faults.append(message.text)

    def _note_request(self, request):
        if not request.url.startswith((self.url, "blob:")):
            self.faults.append(f"asked another host for {request.url}")
        if "/api/v1/" in request.url:
            self.requests.append(request.url.partition("/api/v1")[2])

    def button(self, name, within=None):
        return (within or self._in_reach()).get_by_role("button", name=name, exact=True)

    def link(self, name, within=None):
        return (within or self.main).get_by_role("link", name=name, exact=True)

    def field(self, label):
        return self._in_reach().get_by_label(label, exact=True).filter(visible=True)

    def section(self, name):
        return self.main.get_by_role("region", name=name, exact=True)

    def row(self, text):
        return self.rows.filter(has_text=text)

    def fact(self, name):
        return self.main.locator(f'dt:text-is("{name}") + dd')

    def _in_reach(self):
        return self.page.locator("dialog[open], body:not(:has(dialog[open]))")

    async def use(self, target, key="Enter"):
        await target.click()

    async def press(self, name, within=None):
        await self.use(self.button(name, within))

    async def follow(self, name, within=None):
        await self.use(self.link(name, within))

    async def go(self, name):
        await self.follow(name, self.page.get_by_role("navigation"))
        await expect(self.title).to_have_text(name)
        await self.settled()

    async def confirm(self, name):
        await self.press(name, self.dialog)
        await expect(self.dialog).to_have_count(0)

    async def unfold(self, name, within=None):
        await self.use((within or self.main).locator("summary", has_text=name))

    async def tick(self, name):
        await self.use(self.dialog.get_by_role("checkbox", name=name), "Space")

    async def enter(self, label, text):
        await self.field(label).fill(text)

    async def choose(self, label, option):
        await self.field(label).select_option(label=option)

    async def save(self, name, within=None):
        """Presses a button, and gives the path of the file that it downloads."""
        async with self.page.expect_download() as download:
            await self.press(name, within)
        return await (await download.value).path()

    async def visit(self, path="", /, **parameters):
        await self.page.goto(f"{self.url}/console#/{path}?{urlencode(parameters)}")
        await self.settled()

    async def settled(self):
        await self.page.wait_for_selector("main:has(h1):not(:has([aria-busy=true]))")

    async def sign_in_with(self, key):
        await self.press("Use a key instead")
        await self.enter("Key", key)
        await self.press("Sign in")

    async def log_in(self, company, username, password):
        await self.enter("Company", company)
        await self.enter("Username", username)
        await self.enter("Password", password)
        await self.press("Sign in")

    async def open(self, client, path="", /, **parameters):
        await self.visit(path, **parameters)
        # Not a journey of its own, so by the shortest way.
        await self.button("Use a key instead").dispatch_event("click")
        await self.field("Key").fill(client.secret)
        await self.page.keyboard.press("Enter")
        await self.page.wait_for_selector("nav", state="attached")
        await self.settled()

    async def open_as(self, company, username):
        """Through a new account that acts as the company's first key."""
        members = {"password": PASSWORD, "credential_id": company.admin.credential["id"]}
        await company.admin.ok("/login-accounts", username=username, **members)
        await self.visit()
        await self.log_in(company.id, username, PASSWORD)
        await expect(self.title).to_have_text("Resources")

    @asynccontextmanager
    async def new_tab(self):
        async with await self.page.context.new_page() as page:
            with closing(Console(page, self.url)) as other:
                yield other
        self.faults += other.faults

    async def take_secret(self):
        """Copies the secret that is shown, and closes its dialog."""
        secret = await self.field("Secret").input_value()
        await self.press("Copy")
        await expect(self.dialog).to_contain_text("Copied.")
        await self.confirm("Close")
        return secret


class KeyboardConsole(Console):
    """Gets to everything by Tab and Shift+Tab, from wherever the page has put the focus."""

    async def reach(self, target):
        element = await target.element_handle()
        for _ in range(_MOST_TABS):
            place = await element.evaluate(_WHERE_FOCUS_IS)
            if place == "there":
                return
            await self.page.keyboard.press("Shift+Tab" if place == "past" else "Tab")
        raise AssertionError(f"Tab never leads to {target}")

    async def use(self, target, key="Enter"):
        await self.reach(target)
        await self.page.keyboard.press(key)

    async def enter(self, label, text):
        await self.use(self.field(label), "ControlOrMeta+a")
        await self.page.keyboard.press("Delete")
        await self.page.keyboard.insert_text(text)

    async def choose(self, label, option):
        field = self.field(label)
        await self.reach(field)
        options = await field.locator("option").all_text_contents()
        steps = options.index(option) - await field.evaluate("select => select.selectedIndex")
        for _ in range(abs(steps)):
            await self.page.keyboard.press("ArrowDown" if steps > 0 else "ArrowUp")
