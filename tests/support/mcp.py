"""What a model sees of the MCP server, through the SDK's own client."""

import json

NOTE_TOOLS = ["memory_search", "memory_save", "memory_patch", "memory_forget"]


class Session:
    def __init__(self, client, log=None):
        self.client, self._log = client, log

    @property
    def log(self):
        return self._log.read_text()

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}

    async def call(self, tool, /, **arguments):
        return await self._text(tool, arguments, is_error=False)

    async def error(self, tool, /, **arguments):
        return await self._text(tool, arguments, is_error=True)

    async def search(self, query):
        text = await self.call("memory_search", query=query)
        return [] if text.startswith("No note matches") else json.loads(text)["notes"]

    async def block(self):
        assert (await self.client.list_resource_templates()).resource_templates == []
        (resource,) = (await self.client.list_resources()).resources
        return (await self.client.read_resource(resource.uri)).contents[0].text

    async def _text(self, tool, arguments, *, is_error):
        result = await self.client.call_tool(tool, arguments)
        (content,) = result.content
        assert result.is_error == is_error, content.text
        return content.text
