FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY alembic alembic
COPY app app
COPY client/src client/src
RUN python -m venv /opt/ledger \
    && /opt/ledger/bin/pip install --no-cache-dir --constraint constraints.txt '.[mcp,semantic]'

FROM python:3.11-slim
RUN useradd --uid 10001 --no-create-home --shell /usr/sbin/nologin ledger \
    && install -d -o ledger -g ledger -m 0700 /var/lib/ledger/data /var/lib/ledger/images
COPY --from=build /opt/ledger /opt/ledger
ENV PATH=/opt/ledger/bin:$PATH LEDGER_DATA_DIR=/var/lib/ledger/data HF_HOME=/var/lib/ledger/data/models
USER 10001
VOLUME /var/lib/ledger/data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-c", "import http.client as h; c = h.HTTPConnection('127.0.0.1', 8000, timeout=4); c.request('GET', '/ready'); raise SystemExit(c.getresponse().status != 200)"]
ENTRYPOINT ["learning-ledger"]
CMD ["serve", "--host", "0.0.0.0"]
