"""Dumping and loading within this process, and taking images apart."""

import io
import json
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import zstandard

from app.images import dumping, loading
from app.images.container import LineWriter
from app.images.content import SIGNING_PURPOSE
from app.images.keeping import become_copy
from app.images.verifying import verify_image
from app.store import Store
from app.store.tree.checkpoints import VerifierKey
from app.wiring import SCHEMA
from tests.audit.filling import fill
from tests.erasure import planting
from tests.identity import logins
from tests.support import experiences
from tests.support.activity import every_event
from tests.support.api import Client, Tenant, succeeded
from tests.support.conversations import Conversation, calls, user
from tests.support.notes import Shelf
from tests.support.operator import set_terms

LARGE = 9007199254740993
AWKWARD = "nul \x00, breaks \u2028\u2029\x85\r\n, 'quotes\" \\ привіт 😀"
ODD_VALUES = [None, True, -1, -(2**63), 2**64, 1.5, "", "\x00", "x" * 5000, [], {}, {"hex": ["zz"]}]


@dataclass(frozen=True)
class Dumped:
    company: Tenant
    engine: Client
    path: Path
    key: VerifierKey


async def fill_every_table(company):
    """Gives the engine's key."""
    engine = await planting.open_company(company)
    await planting.plant_everywhere(await planting.Owner.arrive(company, engine))
    await experiences.reported(engine, "costly", cost_units=LARGE)
    await Shelf(engine).save("awkward", AWKWARD)
    await Shelf(engine).save("note-24")  # One of the few names that search samples.
    await Conversation(engine, "awkward").append(
        user(AWKWARD), calls("open", input={"number": LARGE}), started_by="erin"
    )
    async with company.store.write_alone(None) as write:  # As a restore does.
        await become_copy(write)
    await fill(company)
    await set_terms(company, max_stored_bytes=LARGE)
    await logins.log_in(engine.http, company, "alice")
    await logins.attempt(engine.http, company.id, "bob", "not the password")
    await every_event(company.admin)
    return engine


async def dump(running, company, path):
    await dumping.dump(running.store, company.store, path)
    return path


async def load(deployment, path, **options):
    options = {"no_tombstones": True} | options
    return await loading.load(Store(deployment.settings(), SCHEMA), path, **options)


async def restore(target, company, path, **options):
    """Loads the company's image, and gives the company as the target has it."""
    await load(target.deployment, path, **options)
    return await target.tenant(company.id, company.admin)


async def problems_in(path, **options):
    with TemporaryDirectory() as data_dir:
        _, report = await verify_image(SCHEMA, path, Path(data_dir), **options)
    return [problem.reason for problem in report.problems]


async def save_tombstones(company, path):
    response = await company.admin.get("/company/tombstones")
    succeeded(response)
    path.write_bytes(response.content)
    return path


def text_of(path):
    """As `zstd -d` gives it."""
    decompressor = zstandard.ZstdDecompressor()
    return decompressor.stream_reader(io.BytesIO(path.read_bytes()), read_across_frames=True).read()


def lines_of(path):
    return [json.loads(line) for line in text_of(path).splitlines()]


def write_lines(path, lines, signer=None):
    """An image with a good checksum, and a good signature if a company is its `signer`."""
    with path.open("wb") as file:
        writer = LineWriter(file)
        for line in lines:
            is_raw = isinstance(line, bytes)
            writer.write(line if is_raw else json.dumps(line, separators=(",", ":")).encode())
        writer.finish(signer.store.derive_key(SIGNING_PURPOSE) if signer else b"a guess")
    return path


def column(lines, table, name):
    """The values of a column in the table's first batch, to read or to change."""
    batch = next(line for line in lines if line.get("table") == table)
    values = batch["columns"][lines[0]["tables"][table].index(name)]
    return next(iter(values.values())) if isinstance(values, dict) else values


def mutate(chance, value):
    """The JSON value with one part of it, at any depth, dropped, repeated or replaced."""
    if not isinstance(value, list | dict) or not value or chance.random() < 0.05:
        return chance.choice(ODD_VALUES)
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    changed, roll = value.copy(), chance.random()
    if roll < 0.05:
        del changed[key]
    elif roll < 0.1 and isinstance(value, list):
        changed.append(value[key])
    else:
        changed[key] = mutate(chance, value[key])
    return changed
